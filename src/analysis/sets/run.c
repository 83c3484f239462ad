#include "analysis/sets/run.h"

#include "analysis/code/hotspots.h"
#include "analysis/figures.h"
#include "analysis/findings/sizing.h"
#include "analysis/job/crashes.h"
#include "analysis/job/resources.h"
#include "analysis/memory/lines.h"
#include "analysis/memory/refusals.h"
#include "analysis/threads/positions.h"
#include "analysis/threads/waits.h"
#include "core/alloc.h"

#include <signal.h>

const char *run_keep(struct run_texts *texts, const char *text)
{
    pthread_mutex_lock(&texts->lock);
    const char *kept = cell_string(texts->strings, profile_intern(texts->strings, text)).text;
    pthread_mutex_unlock(&texts->lock);
    return kept;
}

struct place run_keep_place(struct run_texts *texts, const struct place *place)
{
    return (struct place){run_keep(texts, place->function), run_keep(texts, place->file), place->line,
                          run_keep(texts, place->source)};
}

void run_set_cause(struct run_row *run, struct run_texts *texts, enum run_cause cause, const char *format,
                   ...)
{
    static const char *const ids[RUN_CAUSES] = {
        [WHY_OUT_OF_MEMORY] = "out-of-memory",
        [WHY_REFUSAL] = "failed-allocation",
        [WHY_TIME_LIMIT] = "time-limit",
        [WHY_CRASH] = "crash",
        [WHY_SIGNAL] = "signal",
        [WHY_VANISHED] = "without-notice",
        [WHY_EXIT] = "exit",
        [WHY_INPUT] = "large-input",
        [WHY_WORK] = "more-work",
        [WHY_WORK_OR_HOST] = "more-work-or-slow-host",
        [WHY_WAITING] = "waiting",
        [WHY_MEMORY] = "more-memory",
        [WHY_SLOW_HOST] = "slow-host",
        [WHY_CROWDED_HOST] = "crowded-host",
        [WHY_EARLY] = "ended-early",
        [WHY_RUNNING] = "running",
        [WHY_DAMAGED] = "damaged",
        [WHY_ONE_RANK] = "one-rank",
        [WHY_UNRELATED] = "unrelated",
        [WHY_RAN_AGAIN] = "ran-again",
    };
    va_list arguments;
    va_start(arguments, format);
    AUTO(text_free) char *reason = text_vformat(format, arguments);
    va_end(arguments);
    run->cause = cause;
    run->cause_id = ids[cause];
    run->reason = run_keep(texts, reason);
}

void run_find_place(struct run_row *run, struct run_texts *texts, const struct analysis *analysis)
{
    // Rows come in order of their size, unless `by` says otherwise.
    static const struct source_of_place {
        const struct table_spec *table;
        size_t place;
        uint16_t by;
    } held = {&memory_lines_table, offsetof(struct memory_row, place)},
      seen = {&places_table, offsetof(struct position_row, place)},
      computed = {&own_lines_table, offsetof(struct hotspot, place)},
      waited = {&waits_table, offsetof(struct wait_row, place), CELL(wait_row, delay_s)};
    static const struct source_of_place *const sources[RUN_CAUSES] = {
        [WHY_OUT_OF_MEMORY] = &held, [WHY_MEMORY] = &held,           [WHY_TIME_LIMIT] = &seen,
        [WHY_SIGNAL] = &seen,        [WHY_VANISHED] = &seen,         [WHY_INPUT] = &computed,
        [WHY_WORK] = &computed,      [WHY_WORK_OR_HOST] = &computed, [WHY_WAITING] = &waited,
    };
    const struct source_of_place *source = sources[run->cause];
    if (!source)
        return;
    AUTO(sheet_free) struct sheet sheet = query_run(analysis, source->table);
    if (source->by)
        sheet_order(&sheet, (const uint16_t[2]){source->by}, NULL);
    if (sheet.row_count)
        run->place =
            run_keep_place(texts, (const void *)((const char *)sheet_row(&sheet, 0) + source->place));
}

// How long its Slurm job had run when it began; NaN if that is not known.
static double time_before_s(const struct run_row *run)
{
    double before_s = run->start_epoch_s - (double)run->asked.start_epoch_s;
    return run->asked.start_epoch_s && before_s > -60 && before_s < (double)run->asked.time_limit_s
               ? fmax(before_s, 0)
               : NAN;
}

// A run that was killed with its collector ends at its last save, and --signal comes early.
static bool reached_time_limit(const struct run_row *run, const struct totals *job)
{
    double limit_s = (double)run->asked.time_limit_s;
    double early_s = totals_was_cut_short(job) ? fmin(60, limit_s / 5) : 0;
    return limit_s > 0 && fmax(time_before_s(run), 0) + run->figures[RUN_WALL] >= limit_s - early_s;
}

static bool explain_refusal(struct run_row *run, struct run_texts *texts, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet refusals = query_run(analysis, &refusals_table);
    const struct refusal_row *refusal = refusal_fatal(&refusals);
    if (!refusal)
        return false;
    // More memory from Slurm would not help with these.
    bool is_too_large = refusal->size_bytes > analysis->job.machine_memory_bytes;
    run_set_cause(run, texts, WHY_REFUSAL, "%s",
                  refusal->gpu   ? "out of GPU memory"
                  : is_too_large ? "asked for more memory than the machine has"
                                 : "a request for memory failed");
    run->wanted_bytes = refusal->gpu || is_too_large ? 0 : run->node_bytes + refusal->size_bytes;
    run->place = run_keep_place(texts, &refusal->place);
    return true;
}

static bool explain_crash(struct run_row *run, struct run_texts *texts, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet crashes = query_run(analysis, &crashes_table);
    const struct crash_row *crash = SHEET_ROWS(crash_row, &crashes);
    if (!crashes.row_count)
        return false;
    run_set_cause(run, texts, WHY_CRASH, "crashed with %s", figure_signal((uint32_t)crash->signal).text);
    run->place = run_keep_place(texts, &crash->place);
    return true;
}

static void explain_failure(struct run_row *run, struct run_texts *texts, const struct analysis *analysis,
                            const struct host *host)
{
    const struct totals *job = &analysis->job;
    bool is_certain = job->fate == FATE_OUT_OF_MEMORY;
    if (!is_certain && (explain_refusal(run, texts, analysis) || explain_crash(run, texts, analysis)))
        return;
    if (!is_certain && reached_time_limit(run, job)) {
        run_set_cause(run, texts, WHY_TIME_LIMIT, "reached the time limit");
    } else if (is_certain || (totals_was_cut_short(job) && host_is_nearly_full(host))) {
        run_set_cause(run, texts, WHY_OUT_OF_MEMORY, "%sout of memory", is_certain ? "" : "probably ");
        // The kernel may also kill for what other jobs hold, long before this one's limit.
        run->wanted_bytes = fmax(host->peak_bytes, fmin(host->limit_bytes, 2 * host->peak_bytes));
    } else if (job->fate == FATE_SIGNAL) {
        // Before Slurm 23.02, a job is not told its time limit.
        bool may_be_limit = job->code == SIGTERM && run->asked.job && !run->asked.time_limit_s;
        run_set_cause(run, texts, WHY_SIGNAL, "killed by %s%s", figure_signal(job->code).text,
                      may_be_limit ? " (the time limit, or scancel)" : "");
    } else if (job->fate == FATE_EXIT) {
        run_set_cause(run, texts, WHY_EXIT, "exit %u", job->code);
    } else {
        run_set_cause(run, texts, WHY_VANISHED, "ended without notice");
    }
    run_find_place(run, texts, analysis);
}

// Slurm may count both threads of a core where one was asked for, and no request avoids that.
static void add_up_reservations(struct run_row *run, const struct hosts *hosts)
{
    TABLE_EACH (const struct host, host, &hosts->all) {
        struct allocation asked = host->allocation ? *host->allocation : (struct allocation){0};
        bool is_one_each = asked.cpus_per_task <= 1 && asked.cpus == 2 * host->ranks;
        run->reserved_cores += cell_nonzero(is_one_each ? host->ranks : asked.cpus).number;
        run->node_ranks = fmax(run->node_ranks, host->ranks);
        run->reserved_bytes += cell_nonzero(0x1p20 * (double)asked.memory_mib).number;
    }
}

static void take_figures(struct run_row *run, struct run_texts *texts, const struct evidence *evidence)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    const struct totals *job = &analysis->job;
    const struct rank *rank = job->first_rank;
    run->host = run_keep(texts, profile_string(profile, rank->host));
    run->cpu_model = run_keep(texts, profile_string(profile, rank->cpu_model));
    pthread_mutex_lock(&texts->lock);
    run->command.id = profile_intern_bytes(texts->strings, profile_string(profile, rank->command),
                                           profile_string_size(profile, rank->command));
    pthread_mutex_unlock(&texts->lock);
    run->asked = allocation_of_job(profile);
    run->slurm_job = cell_nonzero(run->asked.job).number;
    run->task = cell_nonzero(run->asked.task).number - 1;
    run->ending = fate_name(job->fate);
    run->exit_code = totals_exit_code(job);
    run->signal = totals_signal(job);
    run->ranks = job->rank_count;
    run->start_epoch_s = (double)rank->start_epoch_us / 1e6;
    double *figures = run->figures;
    figures[RUN_WALL] = evidence->wall_s;
    figures[RUN_CPU] = (job->usage.user_us + job->usage.system_us) / 1e6;
    figures[RUN_BUSY] = figures[RUN_CPU] / figures[RUN_WALL];
    figures[RUN_STARVED] = fmax(0, evidence->wall_s - evidence->run_s);
    figures[RUN_PEAK] = memory_range(analysis).max;
    figures[RUN_READ] = job->usage.read_bytes;
    figures[RUN_WRITTEN] = job->usage.written_bytes;
}

void run_reduce(struct run_row *run, struct run_texts *texts, const struct analysis *analysis,
                const char *problem)
{
    run->slurm_job = run->task = run->place.line = NAN;
    if (!analysis) {
        run_set_cause(run, texts, WHY_DAMAGED, "%s", problem);
        return;
    }
    const struct totals *job = &analysis->job;
    AUTO(evidence_free) struct evidence evidence = evidence_new(analysis);
    take_figures(run, texts, &evidence);
    const struct hosts *hosts = evidence_hosts(&evidence);
    run->node_bytes = hosts->fullest->peak_bytes;
    add_up_reservations(run, hosts);
    run->needed_cores = cores_to_ask_for(&evidence, &run->asked, cores_needed(&evidence));
    // Outside an array, the job may be a shell in which someone works all day.
    run->job_s = run->figures[RUN_WALL] + (run->asked.task ? fmax(time_before_s(run), 0) : 0);
    marks_take(analysis, run->marks);

    // A launch that failed may well lack some ranks.
    bool may_lack_its_end = job->fate == FATE_VANISHED || totals_succeeded(job);
    if (job->rank_count == 1 && job->first_rank->size > 1 && !analysis->profile->problems.count)
        run_set_cause(run, texts, WHY_ONE_RANK, "only one rank of a launch; name its folder instead");
    else if (job->fate == FATE_RUNNING)
        run_set_cause(run, texts, WHY_RUNNING, "still running");
    else if (analysis->profile->problems.count && may_lack_its_end)
        run_set_cause(run, texts, WHY_DAMAGED, "%s", analysis->profile->problems.items[0]);
    else if (!totals_succeeded(job))
        explain_failure(run, texts, analysis, hosts->fullest);
}
