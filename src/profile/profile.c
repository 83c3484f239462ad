#include "profile/profile.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "profile/schema.h"

#include <stdlib.h>
#include <string.h>

struct string {
    uint64_t key; // the hash, or the next free value after it
    char *bytes;
    size_t size;
};

struct profile *profile_new(void)
{
    struct profile *profile = alloc_zeroed(1, sizeof *profile);
    profile->tables[ROW_STRING] = TABLE_OF(struct string, bytes);
    table_append(&profile->tables[ROW_STRING], &(struct string){.bytes = text_copy("")});

    static const uint64_t none[SCHEMA_MAX_ROW_BYTES / sizeof(uint64_t)];
    for (int kind = ROW_STRING + 1; kind < ROW_KINDS; kind++) {
        uint32_t size = schemas[kind].row_size;
        profile->tables[kind] = (struct table){.row_size = size, .key_size = size};
        if (schemas[kind].is_definition)
            table_append(&profile->tables[kind], none);
    }
    return profile;
}

void profile_free(struct profile **profile)
{
    if (!*profile)
        return;
    TABLE_EACH (struct string, string, &(*profile)->tables[ROW_STRING])
        free(string->bytes);
    for (int kind = 0; kind < ROW_KINDS; kind++)
        table_free(&(*profile)->tables[kind]);
    VEC_EACH (problem, &(*profile)->problems)
        free(*problem);
    vec_free(&(*profile)->problems);
    vec_free(&(*profile)->live_ranks);
    free(*profile);
    *profile = NULL;
}

uint32_t profile_define(struct profile *profile, enum row_kind kind, const void *row)
{
    struct table *table = &profile->tables[kind];
    return table_index(table,
                       profile->is_unindexed ? table_append(table, row) : table_upsert(table, row, NULL));
}

void profile_add(struct profile *profile, enum row_kind kind, const void *row)
{
    table_append(&profile->tables[kind], row);
}

static void fill_string(struct string *string, const void *bytes, size_t size)
{
    string->bytes = memcpy(alloc_resize(NULL, size + 1, 1), bytes, size);
    string->bytes[size] = 0;
    string->size = size;
}

uint32_t profile_intern_bytes(struct profile *profile, const void *bytes, size_t size)
{
    if (!size)
        return 0;
    struct table *table = &profile->tables[ROW_STRING];
    if (profile->is_unindexed) {
        fill_string(table_append(table, &(struct string){0}), bytes, size);
        return table->count - 1;
    }
    for (uint64_t key = hash_bytes(bytes, size);; key++) {
        bool added;
        struct string *string = table_upsert(table, &key, &added);
        if (added)
            fill_string(string, bytes, size);
        if (string->size == size && memcmp(string->bytes, bytes, size) == 0)
            return table_index(table, string);
    }
}

uint32_t profile_intern(struct profile *profile, const char *text)
{
    return text ? profile_intern_bytes(profile, text, strlen(text)) : 0;
}

const char *profile_string(const struct profile *profile, uint32_t id)
{
    return ((const struct string *)table_row(&profile->tables[ROW_STRING], id))->bytes;
}

size_t profile_string_size(const struct profile *profile, uint32_t id)
{
    return ((const struct string *)table_row(&profile->tables[ROW_STRING], id))->size;
}

const char *state_name(uint32_t state)
{
    static const char *const states[STATE_COUNT] = {
        [STATE_RUNNING] = "running", [STATE_SLEEP] = "sleep",     [STATE_LOCK] = "lock",
        [STATE_PIPE] = "pipe",       [STATE_DISK] = "disk",       [STATE_NETWORK] = "network",
        [STATE_CHILD] = "child",     [STATE_POLL] = "poll",       [STATE_TERMINAL] = "terminal",
        [STATE_SIGNAL] = "signal",   [STATE_STOPPED] = "stopped", [STATE_GIL] = "gil",
        [STATE_OTHER] = "other",
    };
    return states[MIN(state, (uint32_t)STATE_OTHER)];
}
