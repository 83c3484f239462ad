// How threads work together.
#include "analysis/findings/loops/loop_text.h"
#include "analysis/findings/rules/rules.h"

bool judge_serial_phase(struct evidence *evidence, struct finding *finding)
{
    const struct team *team = evidence_team(evidence);
    double span_s = team->serial_s + team->parallel_s,
           cores = evidence->analysis->job.first_rank->cpu_limit_percent / 100.0;
    double threads = fmin(team->threads, cores);
    if (threads < 2 || !team->serial_frame || team->parallel_s < 0.05 * span_s ||
        team->serial_s < 0.2 * evidence->run_s ||
        team->serial_s - evidence_noise_s(evidence, team->serial_s) < 0.3 * span_s)
        return false;
    finding->seconds = team->serial_s * (1 - 1 / threads);
    finding_at_frame(finding, evidence, team->serial_frame);
    finding->text = text_format("One thread works alone for %s s, and the %.0f together for %s s.",
                                figure_seconds(team->serial_s).text, team->threads,
                                figure_seconds(team->parallel_s).text);
    finding->advice = text_format("Make this part parallel too. While it is serial, more cores can make the "
                                  "run at most %.1f times as fast.",
                                  span_s / team->serial_s);
    return true;
}

static char *advice_on_sharing(const struct analysis *analysis, const struct frame *frame)
{
    enum sharing sharing = work_sharing_of(analysis, frame);
    bool is_fortran = profile_function(analysis->profile, frame->function)->language == LANGUAGE_FORTRAN;
    if (sharing == SHARING_NONE)
        return text_format(
            "No directive shares out this line's work. Put `%s schedule(dynamic)` before its loop, "
            "and let all threads reach it. If it cannot be divided, run it with one thread.",
            is_fortran ? "!$omp do" : "#pragma omp for");
    if (sharing == SHARING_ON_DEMAND)
        return text_copy(
            "Split the longest pieces of work, or use smaller chunks, and start the longest first.");
    return text_copy("Give the loop's directive the clause schedule(dynamic). If an iteration takes under a "
                     "microsecond, use schedule(dynamic, 100).");
}

// Under a dynamic schedule a thread that lacks a core does less too, but it does not wait.
bool judge_openmp_imbalance(struct evidence *evidence, struct finding *finding)
{
    const struct team *team = evidence_team(evidence);
    const struct uneven *uneven = &team->uneven;
    double loss_s = uneven->most_s - uneven->mean_s;
    if (!uneven->own_frame || loss_s - evidence_noise_s(evidence, uneven->mean_s) < 0.1 * evidence->run_s ||
        uneven->waited_s - team->serial_s * evidence->stretch < loss_s / 2)
        return false;
    finding->seconds = loss_s;
    finding_at_frame(finding, evidence, uneven->own_frame);
    finding->text =
        text_format("In this OpenMP region one thread works for %s s and another for %s s, and then waits.",
                    figure_seconds(uneven->most_s).text, figure_seconds(uneven->least_s).text);
    const struct frame *frame = profile_frame(evidence->analysis->profile, uneven->own_frame);
    finding->advice = advice_on_sharing(evidence->analysis, frame);
    return true;
}

struct locker {
    double running_s, blocked_s;
    uint64_t last_run_us;
};

// By thread.
static struct locker *lockers_new(const struct profile *profile)
{
    struct locker *lockers = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *lockers);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE])
        if (sample->state == STATE_RUNNING)
            lockers[sample->thread].last_run_us = MAX(lockers[sample->thread].last_run_us, sample->time_us);
    return lockers;
}

// A thread that hardly ever runs may be parked on a mutex, and wants nothing. A wait that never ended is a
// hang.
bool judge_lock_contention(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    const struct activities *activities = evidence_activities(evidence);
    AUTO(alloc_free) struct locker *lockers = lockers_new(profile);
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        const struct stack_activity *stack = &activities->stacks[sample->stack];
        if (stack->kind != ACTIVITY_LOCKING || sample->event || sample->state == STATE_GIL ||
            (double)analysis->threads[sample->thread].running_us <
                analysis->cpu_us / 1000 / analysis->job.rank_count)
            continue;
        struct locker *locker = &lockers[sample->thread];
        if (analysis->job.fate != FATE_EXIT && sample->time_us > locker->last_run_us)
            continue;
        *(sample->state == STATE_RUNNING ? &locker->running_s : &locker->blocked_s) +=
            (double)sample->weight / 1e6;
        line_vote_add(&vote, analysis->stacks[sample->stack].own_frame, (double)sample->weight / 1e6);
    }
    double threads = 0, locking_s = 0, whole_s = 0;
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++) {
        double blocked_s = lockers[id].blocked_s / evidence->stretch;
        if (lockers[id].running_s + blocked_s == 0)
            continue;
        threads += 1.0 / analysis->job.rank_count;
        locking_s += lockers[id].running_s + blocked_s;
        whole_s += (double)analysis->threads[id].running_us / 1e6 + blocked_s;
    }
    finding->seconds = locking_s / threads / analysis->job.rank_count;
    if (threads < 1.5 || locking_s < 0.3 * whole_s || finding->seconds < 0.15 * evidence->run_s ||
        !vote.frame)
        return false;
    finding_at_frame(finding, evidence, vote.frame);
    finding->text = text_format("%.0f threads spend %.0f%% of their time taking locks, or waiting for them.",
                                threads, fmin(100, 100 * locking_s / whole_s));
    finding->advice =
        text_copy("Give each thread its own copy of the data, and combine the copies at the end. In "
                  "OpenMP, use a reduction clause.");
    return true;
}
