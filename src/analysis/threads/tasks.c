#include "analysis/threads/tasks.h"

#include "analysis/query/query.h"
#include "base/clock.h"
#include "core/alloc.h"

static struct thread_row *thread_row(struct query *query, uint64_t thread)
{
    return query_row(query, &thread);
}

static void emit_threads(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    const struct profile *profile = query->profile;
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++) {
        uint64_t start_us = profile_thread(profile, id)->start_us,
                 life_us = since(start_us, analysis->threads[id].end_us);
        if (analysis->threads[id].is_selected)
            query_add(query, &thread_row(query, id)->life_s,
                      when_until(analysis, rank_of_thread(profile, id), start_us + life_us, life_us),
                      (double)life_us / 1e6);
    }
    TABLE_EACH (const struct thread_use, use, &profile->tables[ROW_THREAD_USE]) {
        if (!use->thread || !analysis->threads[use->thread].is_selected)
            continue;
        struct thread_row *row = thread_row(query, use->thread);
        struct when when = query_when(query, rank_of_thread(profile, use->thread), use->time_us);
        query_add(query, &row->running_s, when, (double)use->running_us / 1e6);
        query_add(query, &row->starved_s, when, (double)use->starved_us / 1e6);
    }
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (!sample->thread || !analysis_selects(analysis, sample))
            continue;
        if (sample->state != STATE_RUNNING)
            query_add(query, &thread_row(query, sample->thread)->waiting_s, query_when_sampled(query, sample),
                      (double)sample->weight / 1e6);
        if (query->steps)
            query_add_sample_site(query, thread_row(query, sample->thread), sample);
    }
}

static bool describe_thread(struct query *query, void *untyped)
{
    struct thread_row *row = untyped;
    const struct thread *thread = profile_thread(query->profile, (uint32_t)row->key);
    const struct process *process = profile_process(query->profile, thread->process);
    const struct thread_account *account = &query->analysis->threads[row->key];
    row->tid = cell_nonzero(thread->tid).number;
    row->pid = cell_nonzero(process->pid).number;
    row->rank = profile_rank(query->profile, process->rank)->number;
    row->name = cell_string(query->profile, account->name).text;
    row->main = account->is_main;
    row->start_s = (double)thread->start_us / 1e6;
    row->sampled_s = (double)account->sampled_us / 1e6;
    if (!account->is_accounted)
        row->running_s = row->starved_s = NAN;
    return true;
}

static const struct field thread_fields[] = {
    COLUMN(thread_row, tid, FIELD_INTEGER),
    COLUMN(thread_row, pid, FIELD_INTEGER),
    COLUMN(thread_row, rank, FIELD_INTEGER),
    COLUMN(thread_row, name, FIELD_TEXT),
    COLUMN(thread_row, main, FIELD_FLAG),
    COLUMN(thread_row, running_s, FIELD_SECONDS, "running s", ROLE_SUM),
    COLUMN(thread_row, waiting_s, FIELD_SECONDS, "waiting s", ROLE_SUM),
    COLUMN(thread_row, starved_s, FIELD_SECONDS, "no core s", ROLE_SUM),
    COLUMN(thread_row, life_s, FIELD_SECONDS, "life s", ROLE_SUM),
    COLUMN(thread_row, start_s, FIELD_SECONDS, "start s"),
    COLUMN(thread_row, sampled_s, FIELD_SECONDS, "sampled s", ROLE_OTHER),
    {0},
};

const struct table_spec threads_table = {
    "threads",
    thread_fields,
    TYPED_ROWS(thread_row),
    emit_threads,
    describe_thread,
    .order = {CELL(thread_row, running_s)},
    .views = {{"threads",
               "each thread's running, waiting and starved time",
               {{"pid", "tid", "running_s", "waiting_s", "starved_s", "life_s", "name"}},
               "No thread was seen."}},
    .page = {"Threads", "Threads", {"rank"}, .sites = "mostly at", .related = "waits"}};

double starved_us(const struct analysis *analysis)
{
    double sum_us = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_THREAD); id++)
        sum_us += analysis->threads[id].is_selected ? (double)analysis->threads[id].starved_us : 0;
    return sum_us;
}

static const struct reason {
    const char *id, *why, *remedy;
} reasons[] = {
    [UNSAMPLED_STATIC] = {"static", "statically linked", "link it dynamically"},
    [UNSAMPLED_ENVIRONMENT] = {"environment", "started with a cleared environment",
                               "pass on LD_PRELOAD and the SONDE_* variables"},
    [UNSAMPLED_NESTED] = {"nested", "profiled by another sonde", "read that sonde's profile"},
    [UNSAMPLED_PRIVILEGED] = {"privileged", "set-uid, or run as another user", "run sonde as that user"},
    [UNSAMPLED_OTHER] = {"other", "sonde's agent did not load", "run it directly under sonde"},
    [UNSAMPLED_MUSL] = {"musl", "built against musl", "build it against glibc"},
    [UNSAMPLED_ATTACHED] = {"attached", "which gave no sample from outside", "start it under sonde"},
};

static uint32_t reason_of(const struct process_use *use)
{
    return !use ? SAMPLED : use->unsampled < COUNT_OF(reasons) ? use->unsampled : UNSAMPLED_OTHER;
}

// Its life keeps an idle process in a stretch.
static void emit_processes(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    const struct profile *profile = query->profile;
    for (uint64_t id = 1; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process *process = profile_process(profile, (uint32_t)id);
        const struct process_use *last = analysis->processes[id].use;
        uint64_t end_us = last && last->ended ? last->time_us : analysis->job.ranks[process->rank].wall_us;
        uint64_t life_us = since(process->start_us, end_us);
        if (analysis->processes[id].is_selected)
            query_add(query, &((struct process_row *)query_row(query, &id))->life_s,
                      when_until(analysis, process->rank, end_us, life_us), (double)life_us / 1e6);
    }
    AUTO(alloc_free)
    double *reached_us = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *reached_us);
    TABLE_EACH (const struct process_use, use, &profile->tables[ROW_PROCESS_USE]) {
        struct process_row *row = table_find(&query->rows, &(uint64_t){use->process});
        if (row)
            query_add(query, &row->cpu_s,
                      query_when(query, profile_process(profile, use->process)->rank, use->time_us),
                      ((double)use->cpu_us - reached_us[use->process]) / 1e6);
        reached_us[use->process] = (double)use->cpu_us;
    }
}

static bool describe_process(struct query *query, void *untyped)
{
    struct process_row *row = untyped;
    const struct process *process = profile_process(query->profile, (uint32_t)row->key);
    const struct process_account *account = &query->analysis->processes[row->key];
    const struct process_use *use = account->use;
    row->pid = cell_nonzero(process->pid).number;
    row->parent_pid = cell_nonzero(process->parent_pid).number;
    row->rank = profile_rank(query->profile, process->rank)->number;
    row->command = cell_id(process->command);
    row->cpu_s = use ? row->cpu_s : NAN;
    row->sampled_s = (double)account->sampled_us / 1e6;
    row->peak_bytes = cell_nonzero(use ? 1024 * (double)use->peak_kib : 0).number;
    row->threads = cell_nonzero(use ? use->threads : 0).number;
    row->start_s = (double)process->start_us / 1e6;
    row->unsampled = reasons[reason_of(use)].id;
    return true;
}

static const struct field process_fields[] = {
    COLUMN(process_row, pid, FIELD_INTEGER),
    COLUMN(process_row, parent_pid, FIELD_INTEGER, "parent"),
    COLUMN(process_row, rank, FIELD_INTEGER),
    COLUMN(process_row, command, FIELD_COMMAND),
    COLUMN(process_row, cpu_s, FIELD_SECONDS, "CPU s", ROLE_SUM),
    COLUMN(process_row, sampled_s, FIELD_SECONDS, "sampled s", ROLE_OTHER),
    COLUMN(process_row, peak_bytes, FIELD_BYTES, "peak", ROLE_WHOLE_RUN),
    COLUMN(process_row, threads, FIELD_INTEGER, .role = ROLE_WHOLE_RUN),
    COLUMN(process_row, start_s, FIELD_SECONDS, "start s"),
    COLUMN(process_row, unsampled, FIELD_TEXT),
    {0},
};

const struct table_spec processes_table = {
    "processes",
    process_fields,
    TYPED_ROWS(process_row),
    emit_processes,
    describe_process,
    .order = {CELL(process_row, cpu_s)},
    .views = {{"processes",
               "each process's CPU time and memory",
               {{"pid", "parent_pid", "start_s", "cpu_s", "peak_bytes", "threads", "unsampled", "command"}},
               "No process was seen."}},
    .page = {"Threads", "Processes", {"rank"}}};

// By process, its CPU time within the selection; NaN if no part of it is.
static double *selected_cpu_us(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    double *cpu_us = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *cpu_us);
    for (uint32_t id = 0; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process_account *process = &analysis->processes[id];
        bool is_whole = process->is_selected && process->use && !analysis->selection.thread;
        cpu_us[id] = is_whole ? (double)process->cpu_us : NAN;
    }
    for (uint32_t id = 1; analysis->selection.thread && id < profile_count(profile, ROW_THREAD); id++) {
        double *sum_us = &cpu_us[profile_thread(profile, id)->process];
        if (analysis->threads[id].is_selected)
            *sum_us = fmax(*sum_us, 0) + (double)analysis->threads[id].running_us;
    }
    return cpu_us;
}

// No region is known of a process that has no agent.
static void emit_unsampled(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    AUTO(alloc_free) double *cpu_us = selected_cpu_us(analysis);
    struct when selected = {analysis->stretch.start_us, analysis->stretch.end_us};
    query_add_whole(query, selected, analysis->cpu_us / 1e6);
    for (uint32_t id = 1; id < profile_count(query->profile, ROW_PROCESS); id++) {
        const struct process_use *use = analysis->processes[id].use;
        if (reason_of(use) == SAMPLED || isnan(cpu_us[id]) || analysis->selection.region)
            continue;
        struct unsampled_row *row = query_row(query, &(uint64_t){reason_of(use)});
        query_add(query, &row->cpu_s, selected, cpu_us[id] / 1e6);
        if (row->processes++ == 0 || use->cpu_us > row->busiest_us) {
            row->busiest_us = use->cpu_us;
            row->command = cell_id(profile_process(query->profile, id)->command);
        }
        row->reason = reasons[row->key].id;
        row->why = reasons[row->key].why;
        row->remedy = reasons[row->key].remedy;
    }
}

static const struct field unsampled_fields[] = {
    COLUMN(unsampled_row, reason, FIELD_TEXT),
    COLUMN(unsampled_row, processes, FIELD_INTEGER, .role = ROLE_WHOLE_RUN),
    COLUMN(unsampled_row, command, FIELD_COMMAND),
    COLUMN(unsampled_row, cpu_s, FIELD_SECONDS, .role = ROLE_SUM),
    COLUMN(unsampled_row, cpu_percent, FIELD_PERCENT, OF_WHOLE(unsampled_row, cpu_s)),
    COLUMN(unsampled_row, why, FIELD_TEXT),
    COLUMN(unsampled_row, remedy, FIELD_TEXT),
    {0},
};

const struct table_spec unsampled_table = {"unsampled", unsampled_fields, TYPED_ROWS(unsampled_row),
                                           emit_unsampled, .order = {CELL(unsampled_row, cpu_s)}};
