#include "analysis/scaling/width.h"

#include "core/alloc.h"

// A worker has at least this part of the busiest one's shared work, and a count holds for this part of the
// time in which there are any.
static const double least_part = 0.1;

// Shared work must be this much of a rank's wall time, and of a worker's life.
static const double least_share = 0.02;

struct hand {
    double shared_s;
    double apart_s; // blocked where no other thread ever is, as in a join
    bool is_in_openmp;
};

struct rank_hands {
    double work_s, shared_s, most_shared_s;
};

// A worker comes or goes.
struct turn {
    uint32_t rank;
    int change;
    uint64_t time_us;
};

static int in_order(const void *first, const void *second)
{
    const struct turn *a = first, *b = second;
    return COMPARE(a->rank, b->rank) ?: COMPARE(a->time_us, b->time_us) ?: COMPARE(b->change, a->change);
}

static void add_samples(const struct sharing *sharing, struct hand *hands, struct rank_hands *ranks)
{
    const struct profile *profile = sharing->analysis->profile;
    AUTO(alloc_free) bool *is_shell = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *is_shell);
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS); id++)
        is_shell[id] = program_kind_of(sharing->family[id].name) == PROGRAM_SHELL;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        const struct stack_activity *activity = &sharing->activities->stacks[sample->stack];
        struct hand *hand = &hands[sample->thread];
        struct rank_hands *rank = &ranks[rank_of_thread(profile, sample->thread)];
        bool is_alone = sharing->stacks[sample->stack].is_of_one_thread;
        double seconds;
        enum deed deed = deed_of(sharing, sample, &seconds);
        hand->is_in_openmp |= activity->team_function || activity->kind == ACTIVITY_OPENMP;
        if (deed == DEED_NONE && is_alone && sample->state != STATE_RUNNING)
            hand->apart_s += seconds;
        if (deed != DEED_WORK && deed != DEED_WAIT)
            continue;
        rank->work_s += sample->state == STATE_RUNNING ? seconds : 0;
        if (is_alone || !sample->stack || is_shell[profile_thread(profile, sample->thread)->process])
            continue;
        hand->shared_s += seconds;
        rank->shared_s += seconds;
        rank->most_shared_s = fmax(rank->most_shared_s, hand->shared_s);
    }
}

static bool is_worker(const struct analysis *analysis, const struct hand *hand, const struct rank_hands *rank,
                      double life_us)
{
    if (rank->shared_s < least_share * analysis->job.wall_us / 1e6)
        return false;
    return hand->is_in_openmp ||
           (hand->shared_s >= fmax(least_part * rank->most_shared_s, least_share * life_us / 1e6) &&
            hand->apart_s < (1 - least_part) * rank->most_shared_s);
}

// The turns are one rank's, in order.
static uint32_t count_at_once(const struct turn *turns, size_t count)
{
    AUTO(alloc_free) double *lasted_us = alloc_zeroed(count + 1, sizeof *lasted_us);
    double whole_us = 0;
    int present = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        present += turns[i].change;
        double span_us = present > 0 ? (double)(turns[i + 1].time_us - turns[i].time_us) : 0;
        lasted_us[present] += span_us;
        whole_us += span_us;
    }
    size_t most = count;
    for (double held_us = 0; most > 1 && (held_us += lasted_us[most]) <= least_part * whole_us;)
        most--;
    return (uint32_t)most;
}

uint32_t width_measure(const struct sharing *sharing)
{
    const struct analysis *analysis = sharing->analysis;
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) struct hand *hands = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *hands);
    AUTO(alloc_free) struct rank_hands *ranks = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *ranks);
    add_samples(sharing, hands, ranks);

    AUTO(vec_free) VEC(struct turn) turns = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++) {
        uint32_t rank = rank_of_thread(profile, id);
        uint64_t start_us = profile_thread(profile, id)->start_us;
        uint64_t end_us = MAX(start_us, analysis->threads[id].end_us);
        if (!is_worker(analysis, &hands[id], &ranks[rank], (double)(end_us - start_us)))
            continue;
        VEC_PUSH(&turns, (struct turn){rank, 1, start_us});
        VEC_PUSH(&turns, (struct turn){rank, -1, end_us});
    }
    VEC_SORT(&turns, in_order);
    double width = 1;
    for (size_t first = 0, end = 0; first < turns.count; first = end) {
        while (end < turns.count && turns.items[end].rank == turns.items[first].rank)
            end++;
        width = fmax(width, count_at_once(turns.items + first, end - first));
    }
    // The stages of a pipeline share no code, but keep their cores busy.
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++)
        width = fmax(width, ceil(ranks[id].work_s * 1e6 / fmax(1, analysis->job.wall_us) - 0.3));
    return (uint32_t)fmin(width, MAX(profile_count(profile, ROW_THREAD) - 1, 1));
}
