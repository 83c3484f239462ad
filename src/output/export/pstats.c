// What cProfile saves: one marshalled dictionary, from (file, line, name) to counts, times and callers.
#include "analysis/place.h"
#include "analysis/tracks.h"
#include "core/alloc.h"
#include "output/export/export.h"
#include "output/export/words.h"
#include "output/report/glyphs.h"

#include <string.h>

enum { DIGIT_BITS = 15 };

// Marshal is little-endian on every machine.
static void put_bytes_of(struct buffer *out, uint64_t value, size_t size)
{
    for (char *at = buffer_extend(out, size); size--; value >>= 8)
        *at++ = (char)value;
}

static void put_tagged(struct buffer *out, const char *tag, uint32_t value)
{
    buffer_text(out, tag);
    put_bytes_of(out, value, sizeof value);
}

static void put_count(struct buffer *out, uint64_t count)
{
    if (count <= INT32_MAX) {
        put_tagged(out, "i", (uint32_t)count);
        return;
    }
    put_tagged(out, "l", (uint32_t)(64 - __builtin_clzll(count) + DIGIT_BITS - 1) / DIGIT_BITS);
    for (; count; count >>= DIGIT_BITS)
        put_bytes_of(out, count % (1 << DIGIT_BITS), 2);
}

static void put_seconds(struct buffer *out, uint64_t time_us)
{
    union {
        double seconds;
        uint64_t bits;
    } value = {(double)time_us / 1e6};
    buffer_text(out, "g");
    put_bytes_of(out, value.bits, sizeof value);
}

static void put_text(struct buffer *out, const char *text)
{
    AUTO(buffer_free) struct buffer safe = {0};
    glyphs_append(&safe, text);
    put_tagged(out, "u", (uint32_t)safe.size);
    buffer_append(out, safe.bytes, safe.size);
}

// Returns, by function, the id in `keys` of its marshalled key. Functions of several builds may share one.
static uint32_t *make_keys(const struct profile *profile, struct profile *keys)
{
    uint32_t *ids = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *ids);
    for (uint32_t id = 0; id < profile_count(profile, ROW_FUNCTION); id++) {
        const struct function *function = profile_function(profile, id);
        AUTO(buffer_free) struct buffer key = {0};
        put_tagged(&key, "(", 3);
        put_text(&key, cell_file(profile, function->file).text ?: cell_module(profile, function->module).text ?: "~");
        put_count(&key, function->line);
        put_text(&key, function_name(profile, id));
        ids[id] = profile_intern_bytes(keys, key.bytes, key.size);
    }
    return ids;
}

static void put_edge(struct page *page, const struct profile *keys, uint32_t key, const struct edge *edge)
{
    struct buffer *out = &page->text;
    buffer_append(out, profile_string(keys, key), profile_string_size(keys, key));
    put_tagged(out, "(", edge->caller == UINT32_MAX ? 5 : 4);
    put_count(out, edge->calls);
    put_count(out, edge->calls);
    put_seconds(out, edge->time.self_us);
    put_seconds(out, edge->time.total_us);
    page_flush_if_full(page);
}

struct entry {
    bool is_needed;  // pstats fails on a caller that has no entry of its own
    struct edge own; // under all its callers
    VEC(const struct edge *) callers;
};

// By key.
static struct entry *group_by_callee(const struct table *edges, uint32_t key_count)
{
    struct entry *entries = alloc_zeroed(key_count, sizeof *entries);
    TABLE_EACH (const struct edge, edge, edges) {
        entries[edge->callee].is_needed = true;
        if (edge->caller == UINT32_MAX) {
            entries[edge->callee].own = *edge;
        } else {
            VEC_PUSH(&entries[edge->callee].callers, edge);
            entries[edge->caller].is_needed = true;
        }
    }
    return entries;
}

void export_pstats(struct page *page, const struct analysis *analysis)
{
    AUTO(profile_free) struct profile *keys = profile_new();
    AUTO(alloc_free) uint32_t *key_of = make_keys(analysis->profile, keys);
    AUTO(table_free) struct table edges = edges_add_up(analysis, key_of);
    AUTO(alloc_free) struct entry *entries = group_by_callee(&edges, profile_count(keys, ROW_STRING));

    buffer_text(&page->text, "{");
    for (uint32_t key = 0; key < profile_count(keys, ROW_STRING); key++) {
        struct entry *entry = &entries[key];
        if (!entry->is_needed)
            continue;
        entry->own.caller = UINT32_MAX;
        put_edge(page, keys, key, &entry->own);
        buffer_text(&page->text, "{");
        for (size_t i = 0; i < entry->callers.count; i++)
            put_edge(page, keys, entry->callers.items[i]->caller, entry->callers.items[i]);
        buffer_text(&page->text, "0");
        vec_free(&entry->callers);
    }
    buffer_text(&page->text, "0");
}
