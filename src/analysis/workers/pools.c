#include "analysis/workers/pools.h"

#include "analysis/code/scripts.h"
#include "analysis/query/query.h"
#include "analysis/workers/family.h"
#include "analysis/workers/givers.h"
#include "base/clock.h"
#include "core/alloc.h"

static void emit_idle_lines(struct query *query)
{
    AUTO(vec_free) charge_list charges = charge_idling(query->analysis);
    VEC_EACH (charge, &charges) {
        const struct frame *frame = profile_frame(query->profile, charge->own_frame);
        struct idle_line *row = query_row(query, (uint32_t[]){frame->file, frame->line});
        if (!row->place.file)
            row->place = place_of_frame(query->analysis, &query->sheet, frame);
        query_add(query, &row->idle_s, query_when(query, charge->rank, charge->time_us),
                  charge->weight_us / 1e6);
    }
}

static const struct field idle_fields[] = {
    PLACE_COLUMNS(idle_line), COLUMN(idle_line, idle_s, FIELD_SECONDS, "idle s", ROLE_SUM), {0}};

const struct table_spec idle_lines_table = {
    "idle_lines",
    idle_fields,
    TYPED_ROWS(idle_line),
    emit_idle_lines,
    .order = {CELL(idle_line, idle_s)},
    .views = {{"idle-lines",
               "your lines that leave the threads of OpenMP, BLAS or TBB idle",
               {{"idle_s", "file", "function", "source"}},
               "No thread of OpenMP, BLAS or TBB was seen idle."}},
    .page = {"Threads", "Lines that leave workers idle"},
};

struct worker {
    uint32_t owner; // a process
    uint32_t is_process;
    uint32_t task; // a function, or a program
    const char *name;
    double start_us, end_us, work_us;
};
typedef VEC(struct worker) worker_list;

// By stack, the function that its thread was started for.
static uint32_t *find_entries(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint32_t *entries = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *entries);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        uint32_t entry = entries[profile_stack(profile, id)->parent], tip = stack_tip(profile, id)->function;
        const struct function *function = profile_function(profile, tip);
        bool is_entry = function_is_script(function)
                            ? !function_is_script(profile_function(profile, entry)) &&
                                  (analysis->is_own_file[function->file] ||
                                   function_kind(analysis, tip) != CODE_THREAD_START)
                            : !entry && !(function->flags & FUNCTION_MARKER) &&
                                  !(function_library(analysis, tip) & LIBRARIES_OF_SYSTEM);
        entries[id] = is_entry ? tip : entry;
    }
    return entries;
}

static void list_workers(const struct analysis *analysis, const struct relative *family, worker_list *workers)
{
    const struct profile *profile = analysis->profile;
    uint32_t threads = profile_count(profile, ROW_THREAD), processes = profile_count(profile, ROW_PROCESS);
    AUTO(alloc_free) uint32_t *entries = find_entries(analysis);
    AUTO(alloc_free)
    const struct sample **largest = (const struct sample **)alloc_zeroed(threads, sizeof *largest);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE])
        if (sample->state == STATE_RUNNING && !sample->event &&
            (!largest[sample->thread] || sample->weight > largest[sample->thread]->weight))
            largest[sample->thread] = sample;

    AUTO(alloc_free) double *work_us = alloc_zeroed(processes, sizeof *work_us);
    for (uint32_t id = 1; id < threads; id++) {
        const struct thread *thread = profile_thread(profile, id);
        const struct thread_account *account = &analysis->threads[id];
        double own_us = account->is_selected ? (double)since(account->spin_us, account->running_us) : 0;
        work_us[thread->process] += own_us;
        uint32_t entry = largest[id] ? entries[largest[id]->stack] : 0;
        if (!account->is_main && entry)
            VEC_PUSH(workers, (struct worker){thread->process, false, entry, function_name(profile, entry),
                                              (double)thread->start_us, (double)account->end_us, own_us});
    }
    // A shell's children may be the stages of a pipeline, which share no work.
    for (uint32_t id = 1; id < processes; id++)
        if (family[id].parent && program_kind_of(family[family[id].parent].name) != PROGRAM_SHELL)
            VEC_PUSH(workers, (struct worker){family[id].parent, true, family[id].program, family[id].name,
                                              (double)profile_process(profile, id)->start_us,
                                              (double)family[id].end_us, work_us[id]});
}

static int by_pool(const void *first, const void *second)
{
    const struct worker *a = first, *b = second;
    return COMPARE(a->owner, b->owner) ?: COMPARE(a->is_process, b->is_process) ?: COMPARE(a->task, b->task);
}

static int by_pool_and_work(const void *first, const void *second)
{
    return by_pool(first, second)
               ?: COMPARE(((const struct worker *)second)->work_us, ((const struct worker *)first)->work_us);
}

// The pool is the busiest worker, and those that were there as it began. Others take the places of some of
// them. One that hardly runs is a helper, such as multiprocessing's resource tracker, unless it worked and
// then left.
static struct pool_row measure_pool(const struct worker *busiest, const struct worker *end)
{
    enum { HELPER_SHARE = 20, BEGINNING_SHARE = 5 };
    double begun_us = busiest->start_us + (busiest->end_us - busiest->start_us) / BEGINNING_SHARE;
    double workers = 0, sum_us = 0, least_us = busiest->work_us;
    for (const struct worker *worker = busiest; worker < end; worker++) {
        double shared_us = fmin(worker->end_us, busiest->end_us) - fmax(worker->start_us, busiest->start_us);
        if (shared_us <= 0)
            continue;
        sum_us += worker->work_us * shared_us / (worker->end_us - worker->start_us);
        bool is_done_early = worker->is_process &&
                             worker->end_us < (busiest->start_us + busiest->end_us) / 2 &&
                             worker->work_us > (worker->end_us - worker->start_us) / HELPER_SHARE;
        if ((is_done_early || worker->work_us >= busiest->work_us / HELPER_SHARE) &&
            worker->start_us <= busiest->start_us + fmin(begun_us - busiest->start_us, shared_us / 2)) {
            workers++;
            least_us = fmin(least_us, worker->work_us);
        }
    }
    double mean_us = fmin(sum_us / fmax(workers, 1), busiest->work_us);
    return (struct pool_row){busiest->is_process ? "processes" : "threads",
                             busiest->name,
                             workers,
                             least_us / 1e6,
                             mean_us / 1e6,
                             busiest->work_us / 1e6,
                             (busiest->work_us - mean_us) / 1e6};
}

static const struct field pool_fields[] = {
    COLUMN(pool_row, kind, FIELD_TEXT),
    COLUMN(pool_row, name, FIELD_FUNCTION),
    COLUMN(pool_row, workers, FIELD_INTEGER),
    COLUMN(pool_row, least_s, FIELD_SECONDS, "least s"),
    COLUMN(pool_row, mean_s, FIELD_SECONDS, "mean s"),
    COLUMN(pool_row, most_s, FIELD_SECONDS, "most s"),
    COLUMN(pool_row, lost_s, FIELD_SECONDS, "lost s"),
    {0},
};

static struct sheet build_pools(const struct analysis *analysis)
{
    struct sheet sheet = sheet_new(analysis->profile, pool_fields);
    if (profile_count(analysis->profile, ROW_THREAD) <= analysis->job.rank_count + 2)
        return sheet;
    AUTO(alloc_free) struct relative *family = family_find(analysis);
    AUTO(vec_free) worker_list workers = {0};
    list_workers(analysis, family, &workers);
    VEC_SORT(&workers, by_pool_and_work);
    for (size_t first = 0, end = 0; first < workers.count; first = end) {
        while (end < workers.count && by_pool(&workers.items[first], &workers.items[end]) == 0)
            end++;
        struct pool_row pool = measure_pool(workers.items + first, workers.items + end);
        if (pool.workers > 1 && pool.most_s > 0)
            sheet_add(&sheet, &pool);
    }
    SHEET_SORT(pool_row, &sheet, lost_s);
    return sheet;
}

const struct table_spec pools_table = {
    "pools",
    .build = build_pools,
    .views = {{"pools",
               "how evenly threads or child processes shared their work",
               {{"workers", "kind", "least_s", "mean_s", "most_s", "lost_s", "name"}},
               "No two workers were seen at work together."}},
    .page = {"Threads", "Pools of workers"},
};
