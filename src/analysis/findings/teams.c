#include "analysis/findings/teams.h"

#include "analysis/place.h"
#include "core/alloc.h"

struct member {
    double parallel_s, waited_s;
    bool runs_own_code;
};

// One thread's work in one OpenMP region.
struct share {
    uint32_t function, thread;
    double work_s;
};

struct study {
    const struct analysis *analysis;
    const struct activities *activities;
    uint32_t process;
    struct member *members; // by thread
    struct table shares;
    struct table shared_slices; // those in which a thread other than the main one worked
};

static uint32_t busiest_process(const struct analysis *analysis)
{
    uint32_t busiest = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_PROCESS); id++)
        busiest = analysis->processes[id].sampled_us > analysis->processes[busiest].sampled_us ? id : busiest;
    return busiest;
}

static bool is_of_process(const struct study *study, const struct sample *sample)
{
    return !sample->event &&
           profile_thread(study->analysis->profile, sample->thread)->process == study->process;
}

static bool is_work(const struct study *study, const struct sample *sample)
{
    uint8_t kind = study->activities->stacks[sample->stack].kind;
    return sample->state == STATE_RUNNING && kind != ACTIVITY_OPENMP && kind != ACTIVITY_YIELDING &&
           kind != ACTIVITY_MPI;
}

static void study_threads(struct study *study)
{
    const struct analysis *analysis = study->analysis;
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE]) {
        if (!is_of_process(study, sample))
            continue;
        const struct stack_activity *stack = &study->activities->stacks[sample->stack];
        struct member *member = &study->members[sample->thread];
        double seconds = (double)sample->weight / 1e6;
        member->waited_s += stack->kind == ACTIVITY_OPENMP ? seconds : 0;
        if (!is_work(study, sample))
            continue;
        member->runs_own_code |= analysis->stacks[sample->stack].own_frame && !stack->is_in_script;
        if (!analysis->threads[sample->thread].is_main)
            table_upsert(&study->shared_slices, &sample->time_us, NULL);
        if (stack->team_function)
            ((struct share *)table_upsert(&study->shares,
                                          &(struct share){stack->team_function, sample->thread}, NULL))
                ->work_s += seconds;
    }
}

// OpenMP's stacks tell serial work exactly. Other threads' is known by the slices in which they do nothing.
static void divide_work(struct study *study, struct team *team)
{
    const struct analysis *analysis = study->analysis;
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE]) {
        if (!is_of_process(study, sample) || !is_work(study, sample))
            continue;
        double seconds = (double)sample->weight / 1e6;
        bool is_alone = study->shares.count ? !study->activities->stacks[sample->stack].team_function
                                            : !table_find(&study->shared_slices, &sample->time_us);
        struct member *member = &study->members[sample->thread];
        if (is_alone && analysis->threads[sample->thread].is_main) {
            team->serial_s += seconds;
            line_vote_add(&vote, analysis->stacks[sample->stack].own_frame, seconds);
        } else {
            member->parallel_s += seconds;
            team->parallel_s = fmax(team->parallel_s, member->parallel_s);
        }
    }
    team->serial_frame = vote.frame;
}

static uint32_t line_of_region(const struct study *study, uint32_t function)
{
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    const struct profile *profile = study->analysis->profile;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack_account *stack = &study->analysis->stacks[id];
        if (stack_tip(profile, id)->function == function &&
            stack->own_frame == profile_stack(profile, id)->frame)
            line_vote_add(&vote, stack->own_frame, (double)stack->total_us);
    }
    return vote.frame;
}

static struct uneven find_uneven(const struct study *study, double threads)
{
    const struct profile *profile = study->analysis->profile;
    AUTO(alloc_free)
    struct uneven *regions = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *regions);
    uint32_t worst = 0;
    TABLE_EACH (const struct share, share, &study->shares) {
        regions[share->function].most_s = fmax(regions[share->function].most_s, share->work_s);
        regions[share->function].mean_s += share->work_s / threads;
    }
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        if (regions[id].most_s - regions[id].mean_s > regions[worst].most_s - regions[worst].mean_s)
            worst = id;
    struct uneven uneven = regions[worst];
    uneven.least_s = uneven.most_s;
    for (uint32_t id = 1; worst && id < profile_count(profile, ROW_THREAD); id++) {
        const struct share *share = table_find(&study->shares, &(struct share){worst, id});
        double work_s = share ? share->work_s : 0;
        if ((share || study->members[id].waited_s > 0) && work_s < uneven.least_s) {
            uneven.least_s = work_s;
            uneven.waited_s = study->members[id].waited_s;
        }
    }
    uneven.own_frame = worst ? line_of_region(study, worst) : 0;
    return uneven;
}

struct team *team_measure(const struct analysis *analysis, const struct activities *activities)
{
    const struct profile *profile = analysis->profile;
    struct team *team = alloc_zeroed(1, sizeof *team);
    AUTO(alloc_free)
    struct member *members = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *members);
    struct study study = {
        analysis,        activities, busiest_process(analysis), members, TABLE_OF(struct share, work_s),
        SET_OF(uint64_t)};
    study_threads(&study);
    double threads = 0, own_workers = 0;
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++) {
        bool is_main = analysis->threads[id].is_main;
        own_workers += members[id].runs_own_code && !is_main;
        threads += members[id].runs_own_code || members[id].waited_s > 0;
    }
    bool has_times = study.shares.count || !profile->is_folded;
    if (threads >= 2 && has_times && (study.shares.count ? activities->own_team_s > 0 : own_workers >= 2)) {
        team->threads = study.shares.count ? threads : own_workers;
        divide_work(&study, team);
        team->uneven = find_uneven(&study, threads);
    }
    table_free(&study.shares);
    table_free(&study.shared_slices);
    return team;
}
