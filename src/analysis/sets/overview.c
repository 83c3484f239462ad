#include "analysis/sets/overview.h"

#include "analysis/sets/names.h"
#include "analysis/sets/quantiles.h"
#include "core/alloc.h"

enum { MOST_ARRAY_TASKS = 4000001 }; // MaxArraySize, in slurm.conf(5)

static run_list runs_that(const run_list *runs, bool failed)
{
    run_list some = {0};
    VEC_EACH (run, runs)
        if (cause_is_failure((*run)->cause) == failed)
            VEC_PUSH(&some, *run);
    return some;
}

static void add_spread(struct sheet *sheet, const run_list *runs, enum measured figure, struct spread_row row)
{
    AUTO(vec_free) value_list values = values_of(runs, figure);
    row.min = quantile(&values, 0);
    row.median = quantile(&values, 0.5);
    row.p90 = quantile(&values, 0.9);
    row.max = quantile(&values, 1);
    row.limit = cell_nonzero(row.limit).number;
    VEC_EACH (value, &values)
        row.bins[(size_t)fmin(fmax(0, SPREAD_BINS * *value / row.max), SPREAD_BINS - 1)]++;
    sheet_add(sheet, &row);
}

struct sheet spreads_sheet(const run_list *runs)
{
    static const struct field fields[] = {
        COLUMN(spread_row, min, FIELD_SECONDS),   COLUMN(spread_row, median, FIELD_SECONDS),
        COLUMN(spread_row, p90, FIELD_SECONDS),   COLUMN(spread_row, max, FIELD_SECONDS),
        COLUMN(spread_row, limit, FIELD_SECONDS), {0}};
    AUTO(vec_free) run_list succeeded = runs_that(runs, false);
    runs = succeeded.count ? &succeeded : runs;
    double limit_s = 0, cores = 0, bytes = 0;
    VEC_EACH (run, runs) {
        limit_s = fmax(limit_s, (double)(*run)->asked.time_limit_s);
        cores = fmax(cores, (*run)->reserved_cores);
        bytes = fmax(bytes, (*run)->reserved_bytes);
    }
    struct sheet sheet = SHEET_OF(spread_row, NULL, fields);
    add_spread(&sheet, runs, RUN_WALL,
               (struct spread_row){"wall_s", "Wall time", .limit = limit_s, .type = FIELD_SECONDS});
    add_spread(&sheet, runs, RUN_BUSY,
               (struct spread_row){"busy_cores", "Busy cores", .limit = cores, .type = FIELD_RATIO});
    add_spread(&sheet, runs, RUN_PEAK,
               (struct spread_row){"peak_bytes", "Peak memory", .limit = bytes, .type = FIELD_BYTES});
    return sheet;
}

// An array may have any indices, so the gaps are the missing tasks only if they are just as many.
static void find_missing(struct sheet *sheet, const run_list *all, struct set_overview *row)
{
    AUTO(table_free) struct table seen = SET_OF(uint32_t);
    uint64_t size = 0;
    uint32_t lowest = UINT32_MAX, highest = 0;
    VEC_EACH (run, all) {
        uint32_t task = (*run)->asked.task;
        if (!task)
            continue;
        table_insert(&seen, &task);
        size = MAX(size, (*run)->asked.array_size);
        lowest = MIN(lowest, task);
        highest = MAX(highest, task);
    }
    row->missing_tasks = size ? fmax(0, (double)size - seen.count) : NAN;
    if (!(row->missing_tasks > 0) || highest - lowest + 1 != size || size > MOST_ARRAY_TASKS)
        return;
    AUTO(rank_list_free) struct rank_list gaps = {0};
    for (uint32_t task = lowest; task < highest; task++)
        if (!table_find(&seen, &task))
            rank_list_add(&gaps, task - 1);
    row->missing_array = sheet_keep(sheet, tasks_array(&gaps)).text;
}

struct sheet overview_sheet(const struct set *set, const run_list *runs, const run_list *all)
{
    static const struct field fields[] = {COLUMN(set_overview, command, FIELD_COMMAND),
                                          COLUMN(set_overview, slurm_job, FIELD_INTEGER),
                                          COLUMN(set_overview, succeeded, FIELD_INTEGER),
                                          COLUMN(set_overview, failed, FIELD_INTEGER),
                                          COLUMN(set_overview, failed_array, FIELD_TEXT),
                                          COLUMN(set_overview, missing_tasks, FIELD_INTEGER),
                                          COLUMN(set_overview, missing_array, FIELD_TEXT),
                                          COLUMN(set_overview, hosts, FIELD_INTEGER),
                                          COLUMN(set_overview, reserved_core_hours, FIELD_SECONDS),
                                          COLUMN(set_overview, saved_core_hours, FIELD_SECONDS),
                                          COLUMN(set_overview, summed_runs, FIELD_INTEGER),
                                          {0}};
    struct sheet sheet = SHEET_OF(set_overview, set->texts.strings, fields);
    AUTO(vec_free) run_list failed = runs_that(runs, true);
    struct set_overview row = {runs->count ? runs->items[0]->command : cell_id(0),
                               (double)runs->count,
                               (double)(runs->count - failed.count),
                               (double)failed.count,
                               .slurm_job = runs->count ? runs->items[0]->slurm_job : NAN,
                               sheet_keep(&sheet, runs_array(&failed)).text,
                               .summed_runs = (double)set->sums.runs_read};
    AUTO(table_free) struct table hosts = SET_OF(const char *);
    VEC_EACH (at, runs) {
        const struct run_row *run = *at;
        row.hosts += table_insert(&hosts, (const void *)&run->host);
        row.commands_differ |= run->command.id != row.command.id;
        row.slurm_job = run->slurm_job == row.slurm_job ? row.slurm_job : NAN;
        row.reserved_core_hours +=
            cause_is_failure(run->cause) ? 0 : run->reserved_cores * run->figures[RUN_WALL] / 3600;
    }
    SHEET_EACH (request_row, request, &set->requests)
        row.saved_core_hours += request->saved_core_hours;
    find_missing(&sheet, all, &row);
    sheet_add(&sheet, &row);
    return sheet;
}
