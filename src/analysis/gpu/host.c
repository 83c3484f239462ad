#include "analysis/gpu/host.h"

#include "analysis/gpu/collectives.h"
#include "analysis/gpu/launches.h"
#include "analysis/gpu/sites.h"
#include "core/alloc.h"

const char no_gpu_work[] = "No such work on a GPU was traced.";

static void emit_waits(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    AUTO(gpu_sites_free) struct gpu_sites sites = {analysis};
    for (uint32_t id = 1; id < profile_count(query->profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(query->profile, id);
        if (tally->kind != TALLY_GPU_CALL || tally->key == CALL_LAUNCH ||
            !gpu_tally_is_selected(analysis, tally) || !tallies_get(&analysis->tallies, id, CALL_COUNT))
            continue;
        struct gpu_host_row *row =
            query_row(query, &(struct gpu_host_key){gpu_site_of(&sites, tally->stack), tally->name});
        query_add_counter(query, &row->calls, id, CALL_COUNT, 1);
        query_add_counter(query, &row->time_s, id, CALL_TIME, 1e-9);
    }
    QUERY_EACH (gpu_host_row, row, query) {
        row->place = gpu_place_of(analysis, &query->sheet, &row->key.site);
        row->place.call = cell_string(query->profile, (uint32_t)row->key.name).text;
    }
}

static const struct field wait_fields[] = {
    PLACE_COLUMN(gpu_host_row, call, FIELD_FUNCTION, "in"),
    COLUMN(gpu_host_row, calls, FIELD_COUNT, .role = ROLE_SUM),
    COLUMN(gpu_host_row, time_s, FIELD_DURATION, "time", ROLE_SUM),
    PLACE_COLUMNS(gpu_host_row),
    {0},
};

const struct table_spec gpu_waits_table = {
    "waits",
    wait_fields,
    TYPED_ROWS(gpu_host_row),
    emit_waits,
    .order = {CELL(gpu_host_row, time_s)},
    .within = &gpu_totals_table,
    .views = {{"gpu-waits",
               "the host's time waiting for GPUs, by line",
               {{"time_s", "calls", "call", "file", "function", "source"}},
               no_gpu_work}},
    .page = {"GPU", "Host waits"}};

static void emit_idle(struct query *query)
{
    const struct table *rows = &query->profile->tables[ROW_GPU_IDLE];
    AUTO(alloc_free) struct site *sites = rows->count ? sites_find(query->analysis) : NULL;
    query->sheet.lack = growth_lack(query->analysis);
    TABLE_EACH (const struct gpu_idle, idle, rows) {
        if (!query->analysis->threads[idle->thread].is_selected)
            continue;
        struct gpu_host_key key = {site_of(sites, idle->stack, (uint32_t)idle->state)};
        key.site.call = key.site.own_frame ? 0 : key.site.call;
        struct when when = when_between(query->analysis, rank_of_thread(query->profile, idle->thread),
                                        (double)idle->since_us, (double)idle->time_us);
        when.is_vague = true;
        query_add(query, &((struct gpu_host_row *)query_row(query, &key))->time_s, when,
                  (double)idle->weight_us / 1e6);
    }
    QUERY_EACH (gpu_host_row, row, query)
        row->place = place_of_site(query->analysis, &query->sheet, &row->key.site);
}

static const struct field idle_fields[] = {
    COLUMN(gpu_host_row, time_s, FIELD_DURATION, "time", ROLE_SUM), SITE_COLUMNS(gpu_host_row), {0}};

const struct table_spec gpu_idle_table = {
    "idle",
    idle_fields,
    TYPED_ROWS(gpu_host_row),
    emit_idle,
    .order = {CELL(gpu_host_row, time_s)},
    .within = &gpu_totals_table,
    .views = {{"gpu-idle",
               "what the host did while its GPUs had no work",
               {{"time_s", "state", "file", "function", "call", "source"}},
               "No GPU was seen idle between its first work and its last."}},
    .page = {"GPU", "While idle", .overview = {40, "While the GPUs were idle"}}};

static void emit_totals(struct query *query)
{
    const struct profile *profile = query->profile;
    struct gpu_totals *totals = query_append(query);
    bool is_traced = false, is_thinned = profile->is_folded;
    TABLE_EACH (const struct gpu, gpu, &profile->tables[ROW_GPU])
        is_traced |= (gpu->flags & GPU_TRACED) != 0;
    TABLE_EACH (const struct gpu_span, span, &profile->tables[ROW_GPU_SPAN])
        is_thinned |= span->count > 1;
    if (!is_traced)
        *totals = (struct gpu_totals){NAN, NAN, NAN, NAN, NAN, NAN, .untraced_operations = NAN, NAN};
    totals->spans = profile->tables[ROW_GPU_SPAN].count;
    totals->spans_thinned = is_traced && is_thinned;
    AUTO(launches_free) struct launches launches = launches_find(query);
    for (uint32_t id = 1; is_traced && id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        if (tally->kind == TALLY_GPU_WORK && gpu_tally_is_selected(query->analysis, tally)) {
            launches_add(&launches, &totals->operations, id, WORK_CALLS, 1);
            launches_add(&launches, &totals->untimed_operations, id, WORK_UNTIMED, 1);
            launches_add(&launches, &totals->estimated_operations, id, WORK_GUESSED, 1);
            launches_add(&launches, &totals->untraced_operations, id, WORK_SKIPPED, 1);
            launches_add(&launches, tally_is_collective(profile, tally) ? &totals->nccl_s : &totals->work_s,
                         id, WORK_TIME_NS, 1e-9);
        } else if (tally->kind == TALLY_GPU_CALL && gpu_tally_is_selected(query->analysis, tally)) {
            query_add_counter(query, tally->key == CALL_LAUNCH ? &totals->launch_s : &totals->wait_s, id,
                              CALL_TIME, 1e-9);
            if (tally->key == CALL_HELD)
                query_add_counter(query, &totals->launch_s, id, CALL_TIME, -1e-9);
        }
    }
}

static const struct field total_fields[] = {
    COLUMN(gpu_totals, operations, FIELD_INTEGER, .role = ROLE_SUM),
    COLUMN(gpu_totals, untimed_operations, FIELD_INTEGER, .role = ROLE_SUM),
    COLUMN(gpu_totals, estimated_operations, FIELD_INTEGER, .role = ROLE_SUM),
    COLUMN(gpu_totals, untraced_operations, FIELD_INTEGER, .role = ROLE_SUM),
    COLUMN(gpu_totals, nccl_s, FIELD_DURATION, .role = ROLE_SUM),
    COLUMN(gpu_totals, work_s, FIELD_DURATION, .role = ROLE_SUM),
    COLUMN(gpu_totals, launch_s, FIELD_DURATION, .role = ROLE_SUM),
    COLUMN(gpu_totals, wait_s, FIELD_DURATION, .role = ROLE_SUM),
    COLUMN(gpu_totals, spans, FIELD_INTEGER, .role = ROLE_WHOLE_RUN),
    COLUMN(gpu_totals, spans_thinned, FIELD_FLAG),
    {0},
};

const struct table_spec gpu_totals_table = {"gpu", total_fields, sizeof(struct gpu_totals),
                                            .emit = emit_totals, .is_single = true};
