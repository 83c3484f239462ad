#include "analysis/sets/requests.h"

#include "analysis/findings/sizing.h"
#include "analysis/sets/names.h"
#include "analysis/sets/quantiles.h"
#include "core/alloc.h"

// A task with runs of several kinds is of the last of them.
enum kind { USUAL, LARGER, OUT_OF_TIME, OUT_OF_MEMORY, KINDS };

static const struct {
    const char *id, *words;
} kinds[KINDS] = {
    {"usual", "as usual"},
    {"larger", "with larger needs"},
    {"time-limit", "that ran out of time"},
    {"out-of-memory", "that ran out of memory"},
};

struct need {
    double cores, mib, minutes;
};

// Nobody knows how much a run lacked that was stopped, so it gets twice what it had.
static struct need need_of(const struct run_row *run)
{
    double limit_s = run->cause == WHY_TIME_LIMIT ? (double)run->asked.time_limit_s : 0;
    return (struct need){
        run->needed_cores,
        fmax(mib_to_ask_for(run->node_bytes), ceil(2 * run->wanted_bytes / 0x1p20 / 100) * 100),
        fmax(minutes_to_ask_for(fmax(run->job_s, 0)), ceil(2 * limit_s / 60))};
}

// If the cores of one run are not known, those of all are not.
static struct need need_of_all(const run_list *runs)
{
    struct need most = {0};
    VEC_EACH (run, runs) {
        struct need need = need_of(*run);
        most = (struct need){isnan(need.cores) || isnan(most.cores) ? NAN : fmax(most.cores, need.cores),
                             fmax(most.mib, need.mib), fmax(most.minutes, need.minutes)};
    }
    return most;
}

static double usual_cores(const run_list *runs)
{
    AUTO(vec_free) value_list cores = {0};
    VEC_EACH (run, runs)
        if (!cause_is_failure((*run)->cause) && !isnan((*run)->needed_cores))
            VEC_PUSH(&cores, (*run)->needed_cores);
    values_sort(&cores);
    return quantile(&cores, 0.9);
}

static enum kind kind_of(const struct run_row *run, double cores)
{
    if (run->wanted_bytes > 0)
        return OUT_OF_MEMORY;
    if (run->cause == WHY_TIME_LIMIT)
        return OUT_OF_TIME;
    return run->needs_more || run->needed_cores > cores ? LARGER : USUAL;
}

static bool is_within(struct need need, struct need given)
{
    return need.mib <= given.mib && need.minutes <= given.minutes &&
           (isnan(given.cores) || need.cores <= given.cores);
}

// A run that stands out stays with the usual ones if their request fits it.
static void sort_into_kinds(const run_list *runs, run_list members[KINDS])
{
    struct task_kind {
        uint64_t task;
        enum kind kind;
    };
    double cores = usual_cores(runs);
    AUTO(vec_free) run_list plain = {0};
    VEC_EACH (run, runs)
        if (kind_of(*run, cores) == USUAL)
            VEC_PUSH(&plain, *run);
    struct need usual = need_of_all(&plain);
    AUTO(table_free) struct table tasks = TABLE_OF(struct task_kind, kind);
    for (int is_sorting = 0; is_sorting < 2; is_sorting++) {
        for (size_t i = 0; i < runs->count; i++) {
            struct run_row *run = runs->items[i];
            struct task_kind *task = table_upsert(&tasks, &(uint64_t){run->asked.task ?: ~i}, NULL);
            enum kind kind = kind_of(run, cores);
            if (kind > task->kind && !(kind == LARGER && is_within(need_of(run), usual)))
                task->kind = kind;
            if (is_sorting)
                VEC_PUSH(&members[task->kind], run);
        }
    }
}

// A run that failed never showed all that it needs. With none that succeeded to go by, it keeps what it had.
static void cover_failures(const run_list *runs, struct need *need, bool has_model)
{
    VEC_EACH (at, runs) {
        const struct run_row *run = *at;
        if (!cause_is_failure(run->cause) ||
            (has_model && run->wanted_bytes == 0 && run->cause != WHY_TIME_LIMIT))
            continue;
        need->mib = fmax(need->mib, (double)run->asked.memory_mib);
        need->minutes = fmax(need->minutes, ceil((double)run->asked.time_limit_s / 60));
    }
}

// Those that Slurm reserved for tasks that never started are freed only by --ntasks.
static double tasks_to_ask_for(const run_list *runs, double cores)
{
    bool is_needed = false;
    VEC_EACH (run, runs) {
        if ((*run)->ranks != runs->items[0]->ranks || isnan(cores))
            return NAN;
        is_needed |= (*run)->ranks > 1 || (*run)->reserved_cores > MAX((*run)->asked.cpus_per_task, 1);
    }
    return is_needed ? runs->items[0]->ranks : NAN;
}

// --mem is for a node, so no node may get more ranks than it was measured with. Beside --ntasks, the option
// is a maximum: see sbatch(1).
static double node_tasks_to_ask_for(const run_list *runs, double ntasks)
{
    double fewest = ntasks;
    VEC_EACH (run, runs)
        fewest = fmin(fewest, (*run)->node_ranks);
    return fewest < ntasks ? fewest : NAN;
}

static double saved_core_hours(const run_list *runs, double cores)
{
    double core_s = 0;
    VEC_EACH (run, runs)
        if (!cause_is_failure((*run)->cause))
            core_s += ((*run)->reserved_cores - cores * (*run)->ranks) * (*run)->figures[RUN_WALL];
    return core_s / 3600;
}

static char *sbatch_line(const struct request_row *row, struct need need)
{
    struct buffer line = {0};
    buffer_text(&line, "#SBATCH");
    if (!isnan(row->ntasks))
        buffer_format(&line, " --ntasks=%.0f", row->ntasks);
    if (!isnan(row->ntasks_per_node))
        buffer_format(&line, " --ntasks-per-node=%.0f", row->ntasks_per_node);
    if (!isnan(need.cores))
        buffer_format(&line, " --cpus-per-task=%.0f", need.cores);
    buffer_format(&line, " --mem=%.0fM --time=%.0f:%02.0f:00", need.mib, floor(need.minutes / 60),
                  fmod(need.minutes, 60));
    if (row->array)
        buffer_format(&line, " --array=%s", row->array);
    return line.bytes;
}

static const struct field fields[] = {
    COLUMN(request_row, id, FIELD_TEXT),
    COLUMN(request_row, runs, FIELD_INTEGER),
    COLUMN(request_row, names, FIELD_TEXT),
    COLUMN(request_row, array, FIELD_TEXT),
    COLUMN(request_row, ntasks, FIELD_INTEGER),
    COLUMN(request_row, ntasks_per_node, FIELD_INTEGER),
    COLUMN(request_row, cpus_per_task, FIELD_INTEGER),
    COLUMN(request_row, memory_bytes, FIELD_BYTES),
    COLUMN(request_row, time_s, FIELD_SECONDS),
    {"guess", FIELD_FLAG, .cell = CELL(request_row, is_guess)},
    COLUMN(request_row, saved_core_hours, FIELD_SECONDS),
    COLUMN(request_row, sbatch, FIELD_TEXT),
    {0},
};

static void add_request(struct sheet *sheet, enum kind kind, const run_list *runs, struct need need,
                        bool is_for_all, bool names_job)
{
    enum { MOST_NAMES = 12 };
    double ntasks = tasks_to_ask_for(runs, need.cores);
    struct request_row row = {kinds[kind].id,
                              kinds[kind].words,
                              is_for_all ? NULL : sheet_keep(sheet, runs_array(runs)).text,
                              sheet_keep(sheet, runs_name(runs, names_job, MOST_NAMES)).text,
                              (double)runs->count,
                              ntasks,
                              node_tasks_to_ask_for(runs, ntasks),
                              need.cores,
                              0x1p20 * need.mib,
                              60 * need.minutes,
                              kind > LARGER,
                              saved_core_hours(runs, need.cores)};
    row.sbatch = sheet_keep(sheet, sbatch_line(&row, need)).text;
    sheet_add(sheet, &row);
}

// The tasks that have not ended are often the largest, so a line must not pass for theirs.
static bool are_whole_array(const run_list *runs)
{
    AUTO(table_free) struct table tasks = SET_OF(uint32_t);
    uint64_t size = 0;
    VEC_EACH (run, runs) {
        if ((*run)->asked.task)
            table_insert(&tasks, &(*run)->asked.task);
        size = MAX(size, (*run)->asked.array_size);
    }
    return tasks.count >= size;
}

struct sheet requests_sheet(const run_list *runs, bool names_job)
{
    struct sheet sheet = SHEET_OF(request_row, NULL, fields);
    run_list members[KINDS] = {0};
    sort_into_kinds(runs, members);
    bool has_model = false;
    VEC_EACH (run, runs)
        has_model |= !cause_is_failure((*run)->cause);

    struct need least = {0};
    for (enum kind kind = USUAL; kind < KINDS; kind++) {
        struct need need = need_of_all(&members[kind]);
        // A run that was stopped may be as large as any that ended.
        if (kind > USUAL)
            need = (struct need){isnan(need.cores) ? NAN : fmax(need.cores, least.cores),
                                 fmax(need.mib, least.mib), fmax(need.minutes, least.minutes)};
        least = kind <= LARGER ? need : least;
        cover_failures(&members[kind], &need, has_model);
        // Runs that all failed for some other reason say nothing of what they need.
        if (members[kind].count && (has_model || kind > LARGER))
            add_request(&sheet, kind, &members[kind], need,
                        members[kind].count == runs->count && are_whole_array(runs), names_job);
        vec_free(&members[kind]);
    }
    return sheet;
}
