#include "analysis/files/names.h"

#include "base/hash.h"
#include "channel/files.h"
#include "channel/path_tree.h"
#include "core/alloc.h"

#include <string.h>

enum { MOST_ROWS_IN_FOLDER = 64, DEEPEST_FOLD = 32 };

// A file with this share of all the time or all the bytes keeps its name among others of its folder.
static const double heavy_share = 0.05;

struct draft {
    struct buffer text; // as far as it is folded
    const char *rest;   // from a slash on; empty at the end
    char name[PATH_NAME_BYTES];
    uint32_t rank;
    bool is_heavy, has_name;
};

struct crowd {
    uint64_t hash;
    uint32_t members, rank;
    bool is_pattern; // the job has folded it already
    bool has_ranks;  // more than one
    bool has_shared; // a member that more than one uses
};

double file_tally_time_ns(const struct analysis *analysis, uint32_t tally)
{
    const struct tallies *all = &analysis->tallies;
    return (double)tallies_get(all, tally, FILE_READ_TIME) +
           (double)tallies_get(all, tally, FILE_WRITE_TIME) +
           (double)tallies_get(all, tally, FILE_METADATA_TIME) +
           (double)tallies_get(all, tally, FILE_SYNC_TIME);
}

static uint64_t hash_in_folder(const struct draft *draft, const char *name)
{
    return hash_mix(3 * hash_bytes(draft->text.bytes, draft->text.size), hash_bytes(name, strlen(name)));
}

// Each draft's present name becomes its pattern, if enough names beside it have the same.
static void fold_names(struct draft *drafts, size_t count, enum path_pattern kind)
{
    struct member {
        uint64_t hash, rank;
    };
    AUTO(table_free)
    struct table crowds = TABLE_OF(struct crowd, members), members = TABLE_OF(struct member, rank);
    char pattern[PATH_NAME_BYTES];
    for (struct draft *draft = drafts; draft < drafts + count; draft++) {
        if (!draft->has_name)
            continue;
        path_pattern(kind, draft->name, strlen(draft->name), pattern);
        struct crowd *crowd = table_upsert(&crowds, &(uint64_t){hash_in_folder(draft, pattern)}, NULL);
        bool is_new;
        struct member *member =
            table_upsert(&members, &(uint64_t){hash_in_folder(draft, draft->name)}, &is_new);
        crowd->has_shared |= !draft->rank || (!is_new && member->rank != draft->rank);
        crowd->has_ranks |= crowd->members && crowd->rank != draft->rank;
        crowd->is_pattern |= strcmp(pattern, draft->name) == 0;
        crowd->members += is_new;
        member->rank = crowd->rank = draft->rank;
    }
    for (struct draft *draft = drafts; draft < drafts + count; draft++) {
        if (!draft->has_name || (kind == PATTERN_OF_EXTENSION && (draft->is_heavy || !draft->text.size)))
            continue;
        path_pattern(kind, draft->name, strlen(draft->name), pattern);
        const struct crowd *crowd = table_find(&crowds, &(uint64_t){hash_in_folder(draft, pattern)});
        bool is_by_rank = kind == PATTERN_OF_SHAPE && crowd->has_ranks && !crowd->has_shared;
        if (crowd->is_pattern || is_by_rank ||
            crowd->members > (kind == PATTERN_OF_SHAPE ? PATH_MOST_OF_SHAPE : PATH_MOST_SHAPES))
            memcpy(draft->name, pattern, sizeof pattern);
    }
}

// A level at a time, from the root down, so that run#/out.# comes together.
static void fold_patterns(struct draft *drafts, size_t count)
{
    for (int depth = 0, goes_on = true; depth < DEEPEST_FOLD && goes_on; depth++) {
        goes_on = false;
        for (struct draft *draft = drafts; draft < drafts + count; draft++) {
            size_t size = *draft->rest == '/' ? strcspn(draft->rest + 1, "/") : 0;
            draft->has_name = size && size < PATH_NAME_BYTES && strcmp(draft->rest, "/**") != 0;
            if (draft->has_name) {
                *(char *)mempcpy(draft->name, draft->rest + 1, size) = 0;
                draft->rest += size + 1;
                goes_on = true;
            }
        }
        fold_names(drafts, count, PATTERN_OF_SHAPE);
        fold_names(drafts, count, PATTERN_OF_EXTENSION);
        for (struct draft *draft = drafts; draft < drafts + count; draft++)
            if (draft->has_name) {
                buffer_text(&draft->text, "/");
                buffer_text(&draft->text, draft->name);
            }
    }
    for (struct draft *draft = drafts; draft < drafts + count; draft++)
        buffer_text(&draft->text, draft->rest);
}

// The length of its first folders, or 0 if it has fewer.
static size_t folder_size(const struct draft *draft, int depth)
{
    const char *end = *draft->text.bytes == '/' && !draft->is_heavy ? draft->text.bytes : NULL;
    for (; end && depth > 0; depth--)
        end = strchr(end + 1, '/');
    return end ? (size_t)(end - draft->text.bytes) : 0;
}

// From the deepest up, a folder with too many light rows gets one for them all.
static void fold_folders(struct draft *drafts, size_t count)
{
    int deepest = 0;
    for (const struct draft *draft = drafts; draft < drafts + count; draft++)
        while (deepest < DEEPEST_FOLD && folder_size(draft, deepest + 1))
            deepest++;
    for (int depth = deepest; depth > 0; depth--) {
        AUTO(table_free) struct table crowds = TABLE_OF(struct crowd, members), rows = SET_OF(uint64_t);
        for (int is_counted = 0; is_counted < 2; is_counted++) {
            for (struct draft *draft = drafts; draft < drafts + count; draft++) {
                struct buffer *text = &draft->text;
                size_t size = folder_size(draft, depth);
                struct crowd *crowd =
                    size ? table_upsert(&crowds, &(uint64_t){hash_bytes(text->bytes, size)}, NULL) : NULL;
                if (crowd && !is_counted) {
                    crowd->members += table_insert(&rows, &(uint64_t){hash_bytes(text->bytes, text->size)});
                    crowd->is_pattern |= strcmp(text->bytes + size, "/**") == 0;
                } else if (crowd && (crowd->members > MOST_ROWS_IN_FOLDER || crowd->is_pattern)) {
                    buffer_truncate(text, size);
                    buffer_text(text, "/**");
                }
            }
        }
    }
}

static struct table gather_names(const struct analysis *analysis, struct file_name *total)
{
    const struct profile *profile = analysis->profile;
    struct table names = TABLE_OF(struct file_name, group);
    TALLIES_EACH (id, &analysis->tallies, TALLY_FILE) {
        const struct tally *tally = profile_tally(profile, id);
        bool is_new;
        struct file_name *name = table_upsert(&names, &(uint64_t){tally->name}, &is_new);
        uint32_t rank = rank_of_thread(profile, tally->thread);
        name->rank = is_new || name->rank == rank ? rank : 0;
        name->is_packages = tally->key & PATH_PACKAGES;
        if (*profile_string(profile, tally->name) != '/')
            continue;
        double time_ns = file_tally_time_ns(analysis, id);
        double bytes = (double)tallies_get(&analysis->tallies, id, FILE_READ_BYTES) +
                       (double)tallies_get(&analysis->tallies, id, FILE_WRITTEN_BYTES);
        name->time_ns += time_ns;
        name->bytes += bytes;
        total->time_ns += time_ns;
        total->bytes += bytes;
    }
    return names;
}

struct file_names file_names_fold(const struct analysis *analysis)
{
    struct file_name total = {0};
    struct file_names result = {gather_names(analysis, &total)};
    AUTO(alloc_free) struct draft *drafts = alloc_zeroed(result.names.count + 1, sizeof *drafts);
    TABLE_EACH (const struct file_name, name, &result.names)
        drafts[table_index(&result.names, name)] =
            (struct draft){.rest = profile_string(analysis->profile, (uint32_t)name->name),
                           .rank = name->rank,
                           .is_heavy = name->is_packages || name->time_ns > heavy_share * total.time_ns ||
                                       name->bytes > heavy_share * total.bytes};
    fold_patterns(drafts, result.names.count);
    fold_folders(drafts, result.names.count);

    AUTO(table_free) struct table groups = SET_OF(uint64_t);
    TABLE_EACH (struct file_name, name, &result.names) {
        struct buffer *text = &drafts[table_index(&result.names, name)].text;
        bool is_new;
        const void *group = table_upsert(&groups, &(uint64_t){hash_bytes(text->bytes, text->size)}, &is_new);
        name->group = table_index(&groups, group);
        if (is_new)
            VEC_PUSH(&result.groups, text_copy(text->bytes));
        buffer_free(text);
    }
    return result;
}

void file_names_free(struct file_names *names)
{
    VEC_EACH (group, &names->groups)
        free(*group);
    vec_free(&names->groups);
    table_free(&names->names);
}
