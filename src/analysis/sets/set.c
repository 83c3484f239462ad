#include "analysis/sets/set.h"

#include "analysis/runs/reader.h"
#include "analysis/sets/jobs.h"
#include "analysis/sets/kinship.h"
#include "analysis/sets/names.h"
#include "analysis/sets/outliers.h"
#include "analysis/sets/overview.h"
#include "core/alloc.h"

#define FIGURE(key, figure, ...)                                 \
    {                                                            \
        key, __VA_ARGS__, .cell = CELL(run_row, figures[figure]) \
    }
#define NAMING_COLUMNS                                                               \
    COLUMN(run_row, profile, FIELD_PATH), COLUMN(run_row, slurm_job, FIELD_INTEGER), \
        COLUMN(run_row, task, FIELD_INTEGER)
#define WHY_COLUMNS \
    {"cause", FIELD_TEXT, .cell = CELL(run_row, cause_id)}, COLUMN(run_row, reason, FIELD_TEXT)

static const struct field run_fields[] = {
    NAMING_COLUMNS,
    COLUMN(run_row, host, FIELD_TEXT),
    COLUMN(run_row, ending, FIELD_TEXT),
    COLUMN(run_row, exit_code, FIELD_INTEGER),
    COLUMN(run_row, signal, FIELD_INTEGER),
    FIGURE("wall_s", RUN_WALL, FIELD_SECONDS),
    FIGURE("cpu_s", RUN_CPU, FIELD_SECONDS, "CPU"),
    FIGURE("busy_cores", RUN_BUSY, FIELD_RATIO),
    FIGURE("no_core_s", RUN_STARVED, FIELD_SECONDS),
    FIGURE("peak_bytes", RUN_PEAK, FIELD_BYTES, "memory"),
    FIGURE("read_bytes", RUN_READ, FIELD_BYTES),
    FIGURE("written_bytes", RUN_WRITTEN, FIELD_BYTES),
    COLUMN(run_row, ranks, FIELD_INTEGER),
    COLUMN(run_row, start_epoch_s, FIELD_SECONDS),
    WHY_COLUMNS,
    PLACE_COLUMN(run_row, function, FIELD_FUNCTION),
    LINE_COLUMNS(run_row, "your line"),
    PLACE_COLUMN(run_row, source, FIELD_TEXT),
    COLUMN(run_row, command, FIELD_COMMAND),
    {0},
};

static const struct field left_out_fields[] = {NAMING_COLUMNS, WHY_COLUMNS, {0}};

static void reduce(void *context, size_t index, const struct analysis *analysis, const char *problem)
{
    struct set *set = context;
    run_reduce(&set->rows[index], &set->texts, analysis, problem);
}

static run_list runs_kept(const run_list *all)
{
    run_list kept = {0};
    VEC_EACH (run, all)
        if (!cause_leaves_out((*run)->cause))
            VEC_PUSH(&kept, *run);
    return kept;
}

// People submit the tasks that failed again, and the new profiles land beside the old.
static void leave_out_mended(const run_list *runs, struct run_texts *texts)
{
    struct success {
        uint32_t task, command;
        double start_epoch_s;
    };
    AUTO(table_free) struct table successes = TABLE_OF(struct success, start_epoch_s);
    for (int is_judging = 0; is_judging < 2; is_judging++) {
        VEC_EACH (at, runs) {
            struct run_row *run = *at;
            struct success *latest =
                table_upsert(&successes, (uint32_t[]){run->asked.task, run->command.id}, NULL);
            if (!run->cause)
                latest->start_epoch_s = fmax(latest->start_epoch_s, run->start_epoch_s);
            else if (is_judging && run->asked.task && cause_is_failure(run->cause) &&
                     run->start_epoch_s < latest->start_epoch_s)
                run_set_cause(run, texts, WHY_RAN_AGAIN, "failed, but succeeded when run again");
        }
    }
}

static run_list choose_reported(const run_list *all, struct run_texts *texts)
{
    AUTO(vec_free) run_list ended = runs_kept(all);
    kinship_leave_out_others(&ended, texts);
    leave_out_mended(&ended, texts);
    return runs_kept(all);
}

static bool has_several_arrays(const run_list *runs)
{
    uint32_t job = 0;
    VEC_EACH (run, runs) {
        if ((*run)->asked.task && job && (*run)->asked.job != job)
            return true;
        job = (*run)->asked.task ? (*run)->asked.job : job;
    }
    return false;
}

struct set *set_new(const path_list *paths, const struct selection *selection, bool is_whole)
{
    enum { MOST_NAMES = 12 };
    struct set *set = alloc_zeroed(1, sizeof *set);
    set->texts = (struct run_texts){PTHREAD_MUTEX_INITIALIZER, profile_new()};
    set->rows = alloc_zeroed(paths->count, sizeof *set->rows);
    AUTO(vec_free) run_list all = {0};
    for (size_t i = 0; i < paths->count; i++) {
        set->rows[i].profile = paths->items[i];
        VEC_PUSH(&all, &set->rows[i]);
    }
    runs_read(paths->items, paths->count, selection, reduce, set);
    runs_sort(&all);
    AUTO(vec_free) run_list runs = choose_reported(&all, &set->texts);
    jobs_add_up(&runs);
    outliers_find(&runs, &set->texts);
    set->sums = sums_measure(&runs, &set->texts, selection, is_whole);

    set->runs = SHEET_OF(run_row, set->texts.strings, run_fields);
    set->left_out = SHEET_OF(run_row, NULL, left_out_fields);
    VEC_EACH (run, &all) {
        if (cause_leaves_out((*run)->cause))
            (*run)->place = (struct place){.line = NAN};
        sheet_add(cause_leaves_out((*run)->cause) ? &set->left_out : &set->runs, *run);
    }
    size_t most_names = is_whole ? SIZE_MAX : MOST_NAMES;
    set->names_job = has_several_arrays(&all);
    set->failures = groups_sheet(&all, WHY_OUT_OF_MEMORY, WHY_INPUT, set->names_job, most_names);
    set->outliers = groups_sheet(&all, WHY_INPUT, WHY_RUNNING, set->names_job, most_names);
    set->omissions = groups_sheet(&all, WHY_RUNNING, RUN_CAUSES, set->names_job, most_names);
    set->requests = requests_sheet(&runs, set->names_job);
    set->spreads = spreads_sheet(&runs);
    set->overview = overview_sheet(set, &runs, &all);
    return set;
}

void set_free(struct set **address)
{
    struct set *set = *address;
    if (!set)
        return;
    struct sheet *sheets[] = {&set->overview, &set->runs,     &set->left_out,  &set->spreads,
                              &set->failures, &set->outliers, &set->omissions, &set->requests};
    for (size_t i = 0; i < COUNT_OF(sheets); i++)
        sheet_free(sheets[i]);
    sums_free(&set->sums);
    profile_free(&set->texts.strings);
    free(set->rows);
    alloc_free(address);
}
