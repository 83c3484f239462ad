#include "analysis/workers/programs.h"

#include "analysis/query/query.h"
#include "analysis/workers/givers.h"
#include "analysis/workers/stages.h"
#include "core/alloc.h"

#include <signal.h>
#include <sys/wait.h>

// What a process read and wrote through others.
struct borrowed {
    double bytes[2];
    double doubtful_bytes[2]; // of children whose counts end at their last poll
    bool has_doubts;
};

static double bytes_of(const struct process_use *use, int way)
{
    return use ? (double)(way ? use->written_bytes : use->read_bytes) : 0;
}

// A process's counts take in its earlier images, and each child once it has waited for it (proc_pid_io(5)).
static struct borrowed *find_borrowed(const struct analysis *analysis, const struct relative *family)
{
    uint32_t count = profile_count(analysis->profile, ROW_PROCESS);
    struct borrowed *all = alloc_zeroed(count, sizeof *all);
    for (uint32_t id = 1; id < count; id++) {
        const struct process_use *use = analysis->processes[id].use;
        uint32_t receiver = family[id].next ?: family[id].parent;
        if (!use || !use->ended || (!family[id].next && family[id].end_us > family[receiver].end_us))
            continue;
        bool is_doubtful = !family[id].next && !use->has_exited;
        all[receiver].has_doubts |= is_doubtful;
        for (int way = 0; way < 2; way++) {
            all[receiver].bytes[way] += bytes_of(use, way);
            all[receiver].doubtful_bytes[way] += is_doubtful ? bytes_of(use, way) : 0;
        }
    }
    return all;
}

// What is left may be the last bytes of a doubtful child, unless it is more than all that was seen of those.
static double own_bytes(const struct process_use *use, const struct borrowed *borrowed, int way)
{
    double left = fmax(0, bytes_of(use, way) - borrowed->bytes[way]);
    return borrowed->has_doubts && left <= borrowed->doubtful_bytes[way] ? 0 : left;
}

// A writer whose reader has had enough ends by SIGPIPE, which a shell passes on as a code.
static bool has_failed(uint32_t status)
{
    return status && status != SIGPIPE && status != W_EXITCODE(128 + SIGPIPE, 0);
}

static void add_run(struct query *query, const struct relative *family, const struct borrowed *borrowed,
                    uint32_t id)
{
    const struct analysis *analysis = query->analysis;
    const struct process *process = profile_process(query->profile, id);
    const struct process_use *use = analysis->processes[id].use;
    const struct relative *relative = &family[id];
    struct program_row *row = query_row(query, &(uint64_t){relative->program});
    row->name = relative->name;
    row->script = relative->script;
    // Between its fork and its exec, a child is no new run of its parent's program.
    if (!relative->next || relative->previous || relative->program != family[relative->parent].program)
        query_add(query, &row->runs, when_until(analysis, process->rank, process->start_us, 0), 1);
    if (has_failed(relative->status)) {
        query_add(query, &row->failed, when_until(analysis, process->rank, relative->end_us, 0), 1);
        int status = (int)relative->status;
        row->failure =
            row->failure
                ?: sheet_keep(&query->sheet, WIFEXITED(status) ? text_format("exit %d", WEXITSTATUS(status))
                                                               : text_format("signal %d", WTERMSIG(status)))
                       .text;
    }
    row->peak_bytes = fmax(row->peak_bytes, use ? 1024 * (double)use->peak_kib : 0);
    row->read_bytes += own_bytes(use, &borrowed[id], 0);
    row->written_bytes += own_bytes(use, &borrowed[id], 1);
}

// A program's own lines, or else those that it works for.
static void add_sites(struct query *query, const struct relative *family)
{
    const struct analysis *analysis = query->analysis;
    TABLE_EACH (const struct sample, sample, &query->profile->tables[ROW_SAMPLE]) {
        uint64_t program = family[profile_thread(query->profile, sample->thread)->process].program;
        if (sample->state == STATE_RUNNING && analysis->stacks[sample->stack].own_frame &&
            analysis_selects(analysis, sample))
            query_add_sample_site(query, query_row(query, &program), sample);
    }
    AUTO(vec_free) charge_list charges = charge_work(analysis);
    VEC_EACH (charge, &charges) {
        struct site site = {.own_frame = charge->own_frame,
                            .function = profile_frame(query->profile, charge->own_frame)->function};
        query_add(query,
                  query_site(query, query_row(query, &(uint64_t){family[charge->process].program}), site),
                  query_when(query, charge->rank, charge->time_us), charge->weight_us / 1e6);
    }
}

static void emit(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    const struct profile *profile = query->profile;
    uint32_t count = profile_count(profile, ROW_PROCESS);
    AUTO(alloc_free) struct relative *family = family_find(analysis);
    AUTO(alloc_free) struct borrowed *borrowed = find_borrowed(analysis, family);
    for (uint32_t id = 1; id < count; id++)
        if (analysis->processes[id].is_selected)
            add_run(query, family, borrowed, id);

    AUTO(alloc_free) double *reached_us = alloc_zeroed(count, sizeof *reached_us);
    TABLE_EACH (const struct process_use, use, &profile->tables[ROW_PROCESS_USE]) {
        struct when when = query_when(query, profile_process(profile, use->process)->rank, use->time_us);
        double cpu_s = ((double)use->cpu_us - reached_us[use->process]) / 1e6;
        reached_us[use->process] = (double)use->cpu_us;
        if (!use->process || !analysis->processes[use->process].is_selected)
            continue;
        struct program_row *row = query_row(query, &(uint64_t){family[use->process].program});
        query_add(query, &row->cpu_s, when, cpu_s);
        query_add_whole(query, when, cpu_s);
    }
    if (query->steps)
        add_sites(query, family);
    AUTO(table_free) struct table holdups = holdups_find(analysis, family);
    TABLE_EACH (const struct holdup, holdup, &holdups) {
        uint32_t id = (uint32_t)holdup->process;
        struct program_row *row =
            analysis->processes[id].is_selected ? query_row(query, &(uint64_t){family[id].program}) : NULL;
        if (row)
            query_add(query, &row->awaited_s,
                      query_when(query, profile_process(profile, id)->rank, holdup->time_us),
                      holdup->held_us / 1e6);
    }
}

static bool describe(struct query *query, void *untyped)
{
    struct program_row *row = untyped;
    row->label = row->script ? sheet_keep(&query->sheet, text_format("%s %s", row->name, row->script)).text
                             : row->name;
    row->peak_bytes = cell_nonzero(row->peak_bytes).number;
    if (!(query->analysis->job.first_rank->flags & RANK_HAS_PROGRAMS))
        row->read_bytes = row->written_bytes = row->failed = NAN;
    if (query->profile->is_folded)
        row->awaited_s = NAN;
    return true;
}

bool programs_are_several(const struct analysis *analysis, const struct sheet *programs)
{
    // Where the user has lines, those tell of small commands.
    double notable_percent = analysis->has_own_lines ? 10 : 2;
    static const double notable_s = 0.02;
    double seen = 0, rest_percent = 0, rest_s = 0, runs = 0, failed = 0;
    SHEET_EACH (program_row, row, programs) {
        if (library_kind_of(row->name) != LIBRARY_LAUNCHER && seen++ > 0) {
            rest_percent += fmax(row->cpu_percent, 0);
            rest_s += fmax(row->cpu_s, 0);
        }
        runs += program_kind_of(row->name) == PROGRAM_OTHER ? row->runs : 0;
        failed += row->failed;
    }
    if (programs->row_count < 2)
        return false;
    const struct program_row *first = SHEET_ROWS(program_row, programs);
    double ranks = analysis->job.rank_count;
    bool is_repeated = first->runs > ranks && program_kind_of(first->name) == PROGRAM_OTHER;
    // A program under `timeout` or `nice` is not yet a workflow.
    return (rest_percent >= notable_percent && rest_s >= notable_s) || is_repeated ||
           (failed > 0 && runs > 2 * ranks && !totals_succeeded(&analysis->job));
}

static const struct field fields[] = {
    COLUMN(program_row, label, FIELD_TEXT, "program"),
    COLUMN(program_row, name, FIELD_TEXT),
    COLUMN(program_row, script, FIELD_TEXT),
    COLUMN(program_row, runs, FIELD_INTEGER, .role = ROLE_SUM),
    COLUMN(program_row, cpu_s, FIELD_SECONDS, "CPU s", ROLE_SUM),
    COLUMN(program_row, cpu_percent, FIELD_PERCENT, "CPU", OF_WHOLE(program_row, cpu_s)),
    COLUMN(program_row, peak_bytes, FIELD_BYTES, "peak", ROLE_WHOLE_RUN),
    COLUMN(program_row, read_bytes, FIELD_BYTES, "read", ROLE_WHOLE_RUN),
    COLUMN(program_row, written_bytes, FIELD_BYTES, "written", ROLE_WHOLE_RUN),
    COLUMN(program_row, failed, FIELD_INTEGER, .role = ROLE_SUM),
    COLUMN(program_row, failure, FIELD_TEXT),
    COLUMN(program_row, awaited_s, FIELD_SECONDS, "awaited s", ROLE_SUM),
    {0},
};

const struct table_spec programs_table = {
    "programs",
    fields,
    TYPED_ROWS(program_row),
    emit,
    describe,
    .order = {CELL(program_row, cpu_s), CELL(program_row, runs)},
    .views = {{"programs",
               "runs, CPU time, memory, bytes and failures by program",
               {{"cpu_percent", "cpu_s", "runs", "peak_bytes", "read_bytes", "written_bytes", "awaited_s",
                 "failed", "failure", "label"}},
               "No process was seen."}},
    .page = {"Threads", "Programs", .overview = {10, .by = "cpu_s", .matters = programs_are_several},
             .sites = "your line"},
    .diff = {"programs", "Programs (CPU time)", CELL(program_row, cpu_s), MEASURE_SAMPLES, 2, true,
             .is_coarse = true},
};
