#include "analysis/memory/refusals.h"

#include "analysis/gpu/sites.h"
#include "analysis/query/query.h"
#include "core/alloc.h"

// Runtimes ask for vast ranges to see what they can get, and go on. A failure is fatal if the job failed, and
// its process ended soon after.
static bool is_fatal(const struct analysis *analysis, const struct refusal *refusal)
{
    static const double soon_us = 2e6, soon_share = 0.1;
    const struct process_use *use = analysis->processes[refusal->process].use;
    return !totals_succeeded(&analysis->job) && analysis->job.fate != FATE_RUNNING && use &&
           (double)use->time_us - (double)refusal->time_us <=
               fmax(soon_us, soon_share * (double)use->time_us);
}

static void emit(struct query *query)
{
    const struct profile *profile = query->profile;
    AUTO(alloc_free)
    struct site *sites = profile_count(profile, ROW_REFUSAL) ? sites_find(query->analysis) : NULL;
    AUTO(gpu_sites_free) struct gpu_sites gpu_sites = {query->analysis};
    TABLE_EACH (const struct refusal, refusal, &profile->tables[ROW_REFUSAL]) {
        if (!query->analysis->processes[refusal->process].is_selected)
            continue;
        struct site site = sites[refusal->stack];
        site = refusal->device ? gpu_site_of(&gpu_sites, (uint32_t)refusal->stack) : site;
        site.call = 0;
        site.state = refusal->device != 0; // to keep the rows apart
        struct refusal_row *row = query_row(query, &site);
        query_add(query, &row->count,
                  query_when(query, profile_process(profile, refusal->process)->rank, refusal->time_us), 1);
        row->size_bytes = (double)refusal->bytes;
        row->time_s = (double)refusal->time_us / 1e6;
        row->limit_bytes = cell_nonzero(1024 * (double)refusal->limit_kib).number;
        row->is_fatal = is_fatal(query->analysis, refusal);
        row->device = refusal->device;
        row->gpu = cell_string(profile, refusal->device).text;
        row->rank = profile_process(profile, refusal->process)->rank;
        row->stack = cell_id((uint32_t)refusal->stack);
    }
}

static bool describe(struct query *query, void *untyped)
{
    struct refusal_row *row = untyped;
    row->place = place_of_site(query->analysis, &query->sheet, &row->key);
    return true;
}

const struct refusal_row *refusal_fatal(const struct sheet *refusals)
{
    const struct refusal_row *last = NULL;
    SHEET_EACH (refusal_row, row, refusals)
        if (row->is_fatal != 0 && (!last || (row->place.file && !last->place.file)))
            last = row;
    return last;
}

static const struct field fields[] = {
    PLACE_COLUMNS(refusal_row),
    COLUMN(refusal_row, size_bytes, FIELD_BYTES, "size"),
    COLUMN(refusal_row, count, FIELD_COUNT, .role = ROLE_SUM),
    COLUMN(refusal_row, time_s, FIELD_SECONDS, "at s"),
    COLUMN(refusal_row, limit_bytes, FIELD_BYTES, "ulimit"),
    COLUMN(refusal_row, gpu, FIELD_TEXT, "GPU"),
    COLUMN(refusal_row, stack, FIELD_STACK),
    {0},
};

const struct table_spec refusals_table = {
    "failed_allocations",
    fields,
    TYPED_ROWS(refusal_row),
    emit,
    describe,
    .order = {CELL(refusal_row, time_s)},
    .views = {{"failed-allocations",
               "the requests for memory that were refused, the last first",
               {{"size_bytes", "count", "time_s", "limit_bytes", "gpu", "file", "source", "stack"}},
               "No allocation was seen to fail."}},
    .page = {"Memory", "Failed allocations"},
};
