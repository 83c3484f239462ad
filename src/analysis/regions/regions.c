#include "analysis/regions/regions.h"

#include "analysis/diff/item.h"
#include "core/alloc.h"

#include <string.h>

enum part { WHOLE, BY_THREAD, BY_CORE, BY_RANK, PARTS };

static const char *const part_names[] = {"thread", "core", "rank", NULL};

struct thread_share {
    uint32_t region, part;
    double total_s;
};

static enum part part_asked_for(const struct query *query)
{
    for (int part = BY_THREAD; query->argument && part < PARTS; part++)
        if (strcmp(query->argument, part_names[part - BY_THREAD]) == 0)
            return part;
    return WHOLE;
}

static uint32_t part_of(const struct profile *profile, const struct tally *tally, enum part part)
{
    const uint32_t parts[PARTS] = {0, tally->thread, region_key_cpu_number(tally->key),
                                   rank_of_thread(profile, tally->thread)};
    return parts[part];
}

static double open_s(const struct analysis *analysis, uint32_t tally)
{
    return (double)tallies_get(&analysis->tallies, tally, REGION_OPEN) / 1e9;
}

static bool is_counted(const struct analysis *analysis, const struct tally *tally)
{
    return tally->region && analysis_selects_tally(analysis, tally);
}

// Returns the time that it added to the whole run's.
static double add_times(struct query *query, struct region_row *row, uint32_t tally)
{
    static const struct {
        size_t counter;
        double calls, total, self;
    } terms[] = {
        {REGION_CALLS, .calls = 1},
        {REGION_RECURSIVE_CALLS, .calls = 1},
        {REGION_TIME, .total = 1e-9, .self = 1e-9},
        {REGION_OPEN, .total = 1e-9, .self = 1e-9},
        {REGION_RECURSIVE_TIME, .self = 1e-9},
        {REGION_INNER_TIME, .self = -1e-9},
    };
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        for (struct growth growth = growth_of(query->analysis, tally, terms[i].counter, query->is_timed);
             growth_next(&growth);) {
            double change = growth_change(&growth), opened = (growth.after != 0) - (growth.before != 0);
            query_add(query, &row->calls, growth.when,
                      terms[i].counter == REGION_OPEN ? opened : terms[i].calls * change);
            query_add(query, &row->total_s, growth.when, terms[i].total * change);
            query_add(query, &row->self_s, growth.when, terms[i].self * change);
        }
    uint64_t totals[REGION_COUNTERS];
    for (size_t i = 0; i < REGION_COUNTERS; i++)
        totals[i] = tallies_get(&query->analysis->tallies, tally, i);
    region_times_add(&row->times, totals, 1e-9);
    row->times.total += open_s(query->analysis, tally);
    row->open_calls += totals[REGION_OPEN] != 0;
    return (double)totals[REGION_TIME] / 1e9 + open_s(query->analysis, tally);
}

// `nexts` lists the thread's tallies. `shares` is room to work in.
static void add_thread(struct query *query, enum part part, uint32_t first, const uint32_t *nexts,
                       struct table *shares)
{
    const struct profile *profile = query->profile;
    table_clear(shares);
    for (uint32_t id = first; id; id = nexts[id]) {
        const struct tally *tally = profile_tally(profile, id);
        struct thread_share key = {tally->region, part_of(profile, tally, part)};
        struct region_row *row = query_row(query, &key);
        bool is_new;
        struct thread_share *share = table_upsert(shares, &key, &is_new);
        share->total_s += add_times(query, row, id);
        row->threads += is_new;
        row->slowest_thread_s = fmax(row->slowest_thread_s, share->total_s);
    }
    // An open call is not yet in the inner time of the one around it.
    for (uint32_t id = first; id; id = nexts[id]) {
        const struct tally *tally = profile_tally(profile, id);
        struct thread_share key = {profile_region(profile, tally->region)->parent,
                                   part_of(profile, tally, part)};
        if (key.region && table_find(shares, &key))
            query_add_counter(query, &((struct region_row *)query_row(query, &key))->self_s, id, REGION_OPEN,
                              -1e-9);
    }
}

// Thread by thread, so that only one thread's shares are held at a time.
static void add_up(struct query *query, enum part part)
{
    const struct analysis *analysis = query->analysis;
    const struct profile *profile = query->profile;
    AUTO(alloc_free) uint32_t *firsts = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *firsts);
    AUTO(alloc_free) uint32_t *nexts = alloc_zeroed(profile_count(profile, ROW_TALLY), sizeof *nexts);
    TALLIES_EACH (id, &analysis->tallies, TALLY_REGION) {
        const struct tally *tally = profile_tally(profile, id);
        if (!is_counted(analysis, tally))
            continue;
        nexts[id] = firsts[tally->thread];
        firsts[tally->thread] = id;
    }
    AUTO(table_free) struct table shares = TABLE_OF(struct thread_share, total_s);
    for (uint32_t thread = 0; thread < profile_count(profile, ROW_THREAD); thread++)
        if (firsts[thread])
            add_thread(query, part, firsts[thread], nexts, &shares);
    TALLIES_EACH (id, &analysis->tallies, TALLY_EVENTS) {
        const struct tally *tally = profile_tally(profile, id);
        struct thread_share key = {tally->region, part_of(profile, tally, part)};
        if (is_counted(analysis, tally))
            counted_add(&((struct region_row *)query_row(query, &key))->counted, analysis, id);
    }
}

struct branch {
    uint32_t region, parent;
    double total_s;
    uint32_t size, order, next_child_at, depth;
};

static int by_parent_and_time(const void *first, const void *second)
{
    const struct branch *a = *(struct branch *const *)first, *b = *(struct branch *const *)second;
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    return a->total_s != b->total_s ? COMPARE(b->total_s, a->total_s) : COMPARE(a->region, b->region);
}

// By region. A parent's id is lower than its children's, so plain loops do the work of a recursive walk.
static struct branch *arrange(const struct query *query)
{
    const struct analysis *analysis = query->analysis;
    uint32_t count = profile_count(analysis->profile, ROW_REGION);
    struct branch *branches = alloc_zeroed(count, sizeof *branches);
    AUTO(vec_free) VEC(struct branch *) sorted = {0};
    QUERY_EACH (region_row, row, query)
        branches[row->key.region].total_s += row->times.total;
    for (uint32_t id = count - 1; id > 0; id--) {
        branches[id].region = id;
        branches[id].parent = profile_region(analysis->profile, id)->parent;
        branches[branches[id].parent].size += ++branches[id].size;
        VEC_PUSH(&sorted, &branches[id]);
    }
    VEC_SORT(&sorted, by_parent_and_time);
    VEC_EACH (entry, &sorted) {
        struct branch *branch = *entry, *parent = &branches[branch->parent];
        branch->order = parent->next_child_at;
        branch->next_child_at = branch->order + 1;
        branch->depth =
            branch->parent && analysis->is_selected_region[branch->parent] ? parent->depth + 1 : 0;
        parent->next_child_at += branch->size;
    }
    return branches;
}

static int by_order(const void *first, const void *second)
{
    const struct region_row *a = first, *b = second;
    return COMPARE(a->order, b->order) ?: COMPARE(a->key.part, b->key.part);
}

static void add_sites(struct query *query)
{
    const struct profile *profile = query->profile;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE])
        for (uint32_t id = sample->region; id && analysis_selects(query->analysis, sample);
             id = profile_region(profile, id)->parent) {
            const struct region_row *row = table_find(&query->rows, &(struct region_key){id});
            if (row && query->analysis->stacks[sample->stack].own_frame)
                query_add_sample_site(query, row, sample);
        }
}

static void emit(struct query *query)
{
    AUTO(alloc_free) struct labels *labels = counters_add_columns(query);
    add_up(query, part_asked_for(query));
    AUTO(alloc_free) struct branch *branches = arrange(query);
    QUERY_EACH (region_row, row, query) {
        counters_emit(query, labels, &row->counted, row->times.ended_calls + row->open_calls);
        row->order = branches[row->key.region].order;
        row->depth = branches[row->key.region].depth;
    }
    if (query->steps && query->rows.count)
        add_sites(query);
    const char *lack = growth_lack(query->analysis);
    query->sheet.lack = query->rows.count >= NAMES_SAVED_BY_SLICE ? lack : NULL;
    query->sheet.caveat = !labels->count ? "Only calls that began in this stretch of time are counted."
                          : lack ? "The sonde that recorded this run saved counters only for the whole run."
                                 : "Only calls that began in this stretch of time are counted. Counters are "
                                   "read only as a call begins and ends.";
}

static char *locate(const struct profile *profile, enum part part, struct region_row *row)
{
    uint32_t id = row->key.part;
    row->rank = row->tid = row->core = NAN;
    if (part == BY_THREAD || part == BY_RANK)
        row->rank = profile_rank(profile, part == BY_RANK ? id : rank_of_thread(profile, id))->number;
    if (part == BY_THREAD)
        return text_format("thread %.0f", row->tid = profile_thread(profile, id)->tid);
    if (part == BY_CORE)
        return id ? text_format("core %.0f", row->core = id - 1) : text_copy("several cores");
    return part == BY_RANK ? text_format("rank %.0f", row->rank) : NULL;
}

static bool describe(struct query *query, void *untyped)
{
    struct region_row *row = untyped;
    const struct region *region = profile_region(query->profile, row->key.region);
    row->name = profile_string(query->profile, region->name);
    row->parent = cell_string(query->profile, profile_region(query->profile, region->parent)->name).text;
    row->self_s = part_asked_for(query) == BY_CORE ? NAN : row->self_s;
    row->min_s = region_shortest(&row->times);
    row->mean_s = region_mean(&row->times);
    row->max_s = region_longest(&row->times);
    row->where = sheet_keep(&query->sheet, locate(query->profile, part_asked_for(query), row)).text;
    return row->times.calls > 0 || row->open_calls > 0; // else its only call began here, and moved
}

// A region is also known by the one around it.
static void identify(struct item *item, const void *untyped)
{
    const struct region_row *row = untyped;
    item->name = row->name;
    item->parent = row->parent;
    buffer_format(&item->identity, "%s\n%s", row->parent ?: "", row->name);
}

static const struct field fields[] = {
    COLUMN(region_row, depth, FIELD_DEPTH, "region"),
    COLUMN(region_row, name, FIELD_TEXT),
    COLUMN(region_row, parent, FIELD_TEXT),
    COLUMN(region_row, calls, FIELD_COUNT, .role = ROLE_SUM),
    COLUMN(region_row, total_s, FIELD_DURATION, "total", ROLE_SUM),
    COLUMN(region_row, self_s, FIELD_DURATION, "self", ROLE_SUM),
    COLUMN(region_row, min_s, FIELD_DURATION, "min", ROLE_WHOLE_RUN),
    COLUMN(region_row, mean_s, FIELD_DURATION, "mean", ROLE_WHOLE_RUN),
    COLUMN(region_row, max_s, FIELD_DURATION, "max", ROLE_WHOLE_RUN),
    COLUMN(region_row, threads, FIELD_INTEGER, .role = ROLE_WHOLE_RUN),
    COLUMN(region_row, slowest_thread_s, FIELD_DURATION, "slowest", ROLE_WHOLE_RUN),
    COLUMN(region_row, open_calls, FIELD_INTEGER, .role = ROLE_WHOLE_RUN),
    COLUMN(region_row, where, FIELD_TEXT, ""),
    COLUMN(region_row, rank, FIELD_INTEGER),
    COLUMN(region_row, tid, FIELD_INTEGER),
    COLUMN(region_row, core, FIELD_INTEGER),
    COUNTED_COLUMN(region_row),
    {0},
};

static const char no_regions[] = "The job named no regions.";

const struct table_spec regions_table = {
    "regions",
    fields,
    TYPED_ROWS(region_row),
    emit,
    describe,
    .compare = by_order,
    .has_counters = true,
    .views = {{"regions",
               "the regions that the program named, with their counters",
               {{"depth", "calls", "total_s", "self_s", "min_s", "mean_s", "max_s", "threads",
                 "slowest_thread_s"}},
               no_regions,
               .limit_by = "total_s"}},
    .page = {"Regions", "Regions", .overview = {60}, .sites = "your line", .most_rows = 500},
    .diff = {"regions", "Regions", CELL(region_row, total_s), MEASURE_CLOCK, 2, false, identify}};

const struct table_spec region_parts_table = {
    NULL,
    fields,
    TYPED_ROWS(region_row),
    emit,
    describe,
    .compare = by_order,
    .has_counters = true,
    .views = {{"regions-by",
               "the same, with a row for each",
               {{"depth", "where", "calls", "total_s", "self_s", "min_s", "mean_s", "max_s"}},
               no_regions,
               .value_name = "PART",
               .values = part_names}}};
