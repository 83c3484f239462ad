#include "analysis/files/files.h"

#include "analysis/diff/item.h"
#include "analysis/files/names.h"
#include "analysis/files/ranks.h"
#include "analysis/query/query.h"
#include "analysis/threads/tasks.h"
#include "base/words.h"
#include "channel/path_tree.h"
#include "core/alloc.h"

#include <string.h>
#include <sys/stat.h>

static const char *const kind_names[] = {"file", "packages", "system",   "device",
                                         "pipe", "socket",   "terminal", "other"};

static enum file_kind kind_of(const struct analysis *analysis, uint32_t id)
{
    const struct tally *tally = profile_tally(analysis->profile, id);
    const char *name = profile_string(analysis->profile, tally->name);
    uint64_t mode = tallies_get(&analysis->tallies, id, FILE_MODE);
    if (S_ISFIFO(mode) || strcmp(name, FILE_NAME_PIPE) == 0)
        return FILE_PIPE;
    if (S_ISSOCK(mode) || strcmp(name, FILE_NAME_SOCKET) == 0)
        return FILE_SOCKET;
    if (strcmp(name, FILE_NAME_TERMINAL) == 0)
        return FILE_TERMINAL;
    if (S_ISCHR(mode) || *name != '/')
        return FILE_SPECIAL;
    return tally->key & PATH_PACKAGES ? FILE_PACKAGES : tally->key & PATH_SYSTEM ? FILE_SYSTEMS : FILE_USERS;
}

static void add_counters(struct query *query, struct file_row *row, uint32_t tally)
{
    const struct {
        double *cell;
        enum file_counter counter;
    } counts[] = {{&row->read_bytes, FILE_READ_BYTES},
                  {&row->written_bytes, FILE_WRITTEN_BYTES},
                  {&row->mapped_bytes, FILE_MAPPED_BYTES},
                  {&row->opens, FILE_OPENS},
                  {&row->lookups, FILE_LOOKUPS},
                  {&row->changes, FILE_CHANGES},
                  {&row->syncs, FILE_SYNCS},
                  {&row->failed, FILE_FAILURES}},
      times[] = {{&row->read_s, FILE_READ_TIME},
                 {&row->write_s, FILE_WRITE_TIME},
                 {&row->metadata_s, FILE_METADATA_TIME},
                 {&row->sync_s, FILE_SYNC_TIME}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        query_add_counter(query, counts[i].cell, tally, counts[i].counter, 1);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        query_add_counter(query, times[i].cell, tally, times[i].counter, 1e-9);
        query_add_counter(query, &row->time_s, tally, times[i].counter, 1e-9);
        if (row->kind_id <= FILE_SYSTEMS)
            query_add_counter(query, &row->cost_s, tally, times[i].counter, 1e-9);
    }
    for (size_t i = 0; i < FILE_SIZE_CLASSES; i++) {
        query_add_counter(query, &row->reads, tally, FILE_READS + i, 1);
        query_add_counter(query, &row->writes, tally, FILE_WRITES + i, 1);
        query_add_counter(query, &row->sizes[i], tally, FILE_READS + i, 1);
        query_add_counter(query, &row->sizes[i], tally, FILE_WRITES + i, 1);
    }
}

// What the kernel counted and no wrapper saw.
static void add_other(struct query *query, const struct file_part *parts, size_t count)
{
    struct file_row *row = query_row(query, &(uint64_t){UINT64_MAX});
    row->path = "[other]";
    row->kind_id = FILE_OTHER;
    row->ranks = row->slowest_rank = row->slowest_s = NAN;
    TABLE_EACH (const struct reading, reading, &query->profile->tables[ROW_READING]) {
        struct when when = query_when(query, reading->rank, reading->time_us);
        query_add(query, &row->read_bytes, when, (double)reading->read_bytes);
        query_add(query, &row->written_bytes, when, (double)reading->written_bytes);
    }
    for (const struct file_part *part = parts; part && part < parts + count; part++) {
        query_add_counter(query, &row->read_bytes, part->tally, FILE_READ_BYTES, -1);
        query_add_counter(query, &row->read_bytes, part->tally, FILE_RECEIVED_BYTES, 1);
        query_add_counter(query, &row->written_bytes, part->tally, FILE_WRITTEN_BYTES, -1);
        query_add_counter(query, &row->written_bytes, part->tally, FILE_SENT_BYTES, 1);
    }
}

static struct file_row *row_named(struct query *query, const struct file_names *names, uint32_t string)
{
    const struct file_name *name = table_find(&names->names, &(uint64_t){string});
    return name ? query_row(query, &(uint64_t){name->group}) : NULL;
}

// A line of the user's wins against a place in a library that took a few times as long.
static void choose_sites(struct query *query, const struct file_names *names)
{
    enum { OWN_WEIGHT = 8 };
    struct vote {
        uint64_t row;
        struct site site;
        double weight;
    };
    const struct analysis *analysis = query->analysis;
    AUTO(table_free) struct table votes = TABLE_OF(struct vote, weight);
    AUTO(alloc_free) struct site *sites = NULL;
    TALLIES_EACH (id, &analysis->tallies, TALLY_FILE_SITE) {
        const struct tally *tally = profile_tally(query->profile, id);
        struct file_row *row = row_named(query, names, tally->name);
        if (!row)
            continue;
        sites = sites ?: sites_find(analysis);
        struct vote key = {row->key, site_of(sites, tally->stack, STATE_DISK)};
        key.site.call = 0;
        struct vote *vote = table_upsert(&votes, &key, NULL);
        double weight = key.site.own_frame ? OWN_WEIGHT : 1;
        vote->weight += weight * (double)tallies_get(&analysis->tallies, id, FILE_SITE_TIME);
        if (query->steps)
            query_add_counter(query, query_site(query, row, site_of(sites, tally->stack, STATE_RUNNING)), id,
                              FILE_SITE_TIME, weight / 1e9);
        if (vote->weight > row->site_votes) {
            row->site_votes = vote->weight;
            row->site = vote->site;
        }
        row->largest_bytes =
            fmax(row->largest_bytes, (double)tallies_get(&analysis->tallies, id, FILE_SITE_LARGEST));
    }
}

static int by_row_and_rank(const void *left, const void *right)
{
    const struct file_part *a = left, *b = right;
    return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->rank, b->rank);
}

// A row has the mount of its tally that took longest.
static void describe_rows(struct query *query, struct file_part *parts, size_t count)
{
    const struct analysis *analysis = query->analysis;
    AUTO(table_free) struct table mounts = TABLE_OF(struct file_system, path);
    TABLE_EACH (const struct file_system, mount, &query->profile->tables[ROW_FILE_SYSTEM])
        *(struct file_system *)table_upsert(&mounts, mount, NULL) = *mount;
    vec_sort(parts, count, sizeof *parts, by_row_and_rank);
    for (const struct file_part *first = parts, *end; first && first < parts + count; first = end) {
        const struct file_part *longest = first;
        for (end = first; end < parts + count && end->row == first->row; end++)
            if (file_tally_time_ns(analysis, end->tally) > file_tally_time_ns(analysis, longest->tally))
                longest = end;
        struct file_row *row = table_row(&query->rows, first->row);
        uint64_t id = tallies_get(&analysis->tallies, longest->tally, FILE_DEVICE);
        const struct file_system *mount =
            table_find(&mounts, &(struct file_system){longest->rank, (uint32_t)id});
        row->mount = mount ? profile_string(query->profile, mount->path) : NULL;
        row->file_system = mount ? profile_string(query->profile, mount->type) : NULL;
        file_row_compare_ranks(analysis, row, first, (size_t)(end - first));
    }
}

static void emit(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    if (!(analysis->job.first_rank->flags & RANK_TRACES_FILES))
        return;
    query->sheet.lack = analysis_is_narrowed(analysis)
                            ? "Files are counted for a whole rank, not by process, thread or region."
                        : query->is_timed ? growth_lack(analysis)
                                          : NULL;
    if (query->sheet.lack)
        return;
    AUTO(file_names_free) struct file_names names = file_names_fold(analysis);
    AUTO(vec_free) VEC(struct file_part) parts = {0};
    TALLIES_EACH (id, &query->analysis->tallies, TALLY_FILE) {
        const struct tally *tally = profile_tally(query->profile, id);
        struct file_row *row = row_named(query, &names, tally->name);
        if (!row->path) {
            row->path = sheet_keep(&query->sheet, text_copy(names.groups.items[row->key])).text;
            row->kind_id = kind_of(analysis, id);
        }
        add_counters(query, row, id);
        VEC_PUSH(&parts, (struct file_part){table_index(&query->rows, row),
                                            rank_of_thread(query->profile, tally->thread), id});
    }
    add_other(query, parts.items, parts.count);
    choose_sites(query, &names);
    if (!query->steps)
        describe_rows(query, parts.items, parts.count);
}

static bool describe(struct query *query, void *untyped)
{
    struct file_row *row = untyped;
    const char *directory = profile_string(query->profile, query->analysis->job.first_rank->directory);
    const char *below = *directory ? text_after(row->path, directory) : NULL;
    row->name = below && below[0] == '/' && below[1] ? below + 1 : row->path;
    row->kind = kind_names[row->kind_id];
    row->storage = storage_of(row->file_system)->name;
    row->place = row->site_votes > 0 ? place_of_site(query->analysis, &query->sheet, &row->site)
                                     : (struct place){.line = NAN};
    // One that was only inherited has not been opened or looked up.
    bool is_used = row->read_bytes + row->written_bytes + row->mapped_bytes > 0;
    row->files = *row->path == '/' ? fmax(row->files, is_used) : NAN;
    // A stretch keeps "[other]" even if it comes to nothing there, as the page does.
    return row->kind_id != FILE_OTHER || is_used || query->is_timed;
}

// Threads that wait for files side by side, or beside one that computes, share the wall time.
double files_wall_s(const struct analysis *analysis, double time_s)
{
    double blocked_us = 0;
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE])
        blocked_us += !sample->event && sample->state == STATE_DISK ? (double)sample->weight : 0;
    double busy_us = analysis->cpu_us + starved_us(analysis) + fmin(blocked_us, time_s * 1e6);
    double threads = fmax(analysis->job.rank_count, busy_us / fmax(analysis->job.wall_us, 1));
    return fmin(time_s / threads, analysis->job.wall_us / 1e6);
}

bool files_matter(const struct analysis *analysis, const struct sheet *files)
{
    double time_s = 0, slowest_s = 0;
    SHEET_EACH (file_row, row, files) {
        time_s += row->cost_s;
        slowest_s = fmax(slowest_s, row->cost_s > 0 && row->ranks == 1 ? row->cost_s : 0);
    }
    return fmax(files_wall_s(analysis, time_s), slowest_s / 2) >=
           fmax(0.05, 0.05 * analysis->job.wall_us / 1e6);
}

static void identify(struct item *item, const void *untyped)
{
    const struct file_row *row = untyped;
    buffer_text(&item->identity, item->name = row->name);
}

#define SUM(member, ...) COLUMN(file_row, member, __VA_ARGS__, .role = ROLE_SUM)
#define SIZE_CLASS(index, key, title)                                   \
    {                                                                   \
        key, FIELD_COUNT, title, ROLE_SUM, CELL(file_row, sizes[index]) \
    }

static const struct field fields[] = {
    COLUMN(file_row, path, FIELD_TEXT),
    COLUMN(file_row, name, FIELD_LONG_PATH, "file"),
    COLUMN(file_row, kind, FIELD_TEXT),
    COLUMN(file_row, mount, FIELD_TEXT),
    COLUMN(file_row, file_system, FIELD_TEXT, "type"),
    COLUMN(file_row, storage, FIELD_TEXT, "on"),
    COLUMN(file_row, files, FIELD_COUNT, .role = ROLE_WHOLE_RUN),
    SUM(read_bytes, FIELD_BYTES, "read"),
    SUM(written_bytes, FIELD_BYTES, "written"),
    SUM(mapped_bytes, FIELD_BYTES, "mapped"),
    SUM(reads, FIELD_COUNT),
    SUM(writes, FIELD_COUNT),
    SUM(opens, FIELD_COUNT),
    SUM(lookups, FIELD_COUNT, "look-ups"),
    SUM(changes, FIELD_COUNT),
    SUM(syncs, FIELD_COUNT),
    SUM(failed, FIELD_COUNT),
    SUM(time_s, FIELD_DURATION, "time"),
    SUM(read_s, FIELD_DURATION, "reading"),
    SUM(write_s, FIELD_DURATION, "writing"),
    SUM(metadata_s, FIELD_DURATION, "metadata"),
    SUM(sync_s, FIELD_DURATION, "syncing"),
    SUM(cost_s, FIELD_SECONDS, .is_for_page = true),
    COLUMN(file_row, read_size_bytes, FIELD_BYTES, "mean read", RATIO(file_row, read_bytes, reads)),
    COLUMN(file_row, write_size_bytes, FIELD_BYTES, "mean write", RATIO(file_row, written_bytes, writes)),
    SIZE_CLASS(0, "requests_below_1k", "< 1K"),
    SIZE_CLASS(1, "requests_below_16k", "< 16K"),
    SIZE_CLASS(2, "requests_below_128k", "< 128K"),
    SIZE_CLASS(3, "requests_below_1m", "< 1M"),
    SIZE_CLASS(4, "requests_from_1m", "larger"),
    COLUMN(file_row, ranks, FIELD_INTEGER, .role = ROLE_WHOLE_RUN),
    COLUMN(file_row, sharing, FIELD_TEXT),
    COLUMN(file_row, slowest_rank, FIELD_INTEGER, "slowest rank", ROLE_WHOLE_RUN, .is_sparse = true),
    COLUMN(file_row, slowest_s, FIELD_DURATION, "its time", ROLE_WHOLE_RUN, .is_sparse = true),
    PLACE_COLUMNS(file_row),
    {0},
};

static const char no_files[] = "No use of files was counted: see --no-file-trace.";

const struct table_spec files_table = {
    "files",
    fields,
    TYPED_ROWS(file_row),
    emit,
    describe,
    .order = {CELL(file_row, cost_s), CELL(file_row, time_s)},
    .is_shelved = true,
    .views = {{"files",
               "time, bytes and opens by file",
               {{"time_s", "name", "storage", "files", "read_bytes", "written_bytes", "opens", "lookups",
                 "sharing", "slowest_rank", "slowest_s", "file"}},
               no_files,
               "time_s"},
              {"file-times",
               "each file's time by kind of call, and its mount",
               {{"name", "read_s", "write_s", "metadata_s", "sync_s", "syncs", "changes", "failed", "mount",
                 "file_system"}},
               no_files},
              {"file-sizes",
               "each file's reads and writes by size",
               {{"name", "reads", "read_size_bytes", "writes", "write_size_bytes", "requests_below_1k",
                 "requests_below_16k", "requests_below_128k", "requests_below_1m", "requests_from_1m",
                 "mapped_bytes"}},
               no_files}},
    .page = {"Files", "Files", .overview = {75, .by = "cost_s", .matters = files_matter},
             .sites = "your line"},
    .diff = {"files", "Files", CELL(file_row, cost_s), MEASURE_CLOCK, 2, true, identify},
};
