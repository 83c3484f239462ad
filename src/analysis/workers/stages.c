#include "analysis/workers/stages.h"

// One process in one slice.
struct turn {
    uint64_t time_us, process;
    double busy_us;   // running, ready to run, or blocked on something outside the job; over all its threads
    double piped_us;  // by the thread that was blocked on a pipe for longest
    uint32_t busiest; // of it and its descendants
    double most_us;
};

static struct turn *turn_of(struct table *turns, uint64_t time_us, uint32_t process)
{
    return table_upsert(turns, &(struct turn){time_us, process}, NULL);
}

// False if no thread was ever blocked on a pipe.
static bool add_waits(const struct profile *profile, struct table *turns)
{
    bool has_pipes = false;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (sample->state != STATE_PIPE && sample->state != STATE_DISK && sample->state != STATE_NETWORK)
            continue;
        struct turn *turn = turn_of(turns, sample->time_us, profile_thread(profile, sample->thread)->process);
        if (sample->state == STATE_PIPE)
            turn->piped_us = fmax(turn->piped_us, (double)sample->weight);
        else
            turn->busy_us += (double)sample->weight;
        has_pipes |= sample->state == STATE_PIPE;
    }
    return has_pipes;
}

static void tell_ancestors(const struct relative *family, struct table *turns, struct turn turn)
{
    uint32_t process = (uint32_t)turn.process;
    for (int step = 0; process && step < MOST_GENERATIONS; step++, process = family[process].parent) {
        struct turn *ancestor = turn_of(turns, turn.time_us, process);
        if (turn.busy_us <= ancestor->most_us)
            return;
        ancestor->busiest = (uint32_t)turn.process;
        ancestor->most_us = turn.busy_us;
    }
}

// A stage that held another up was at work for most of that wait. 0 if there is none.
static uint32_t find_stage(const struct relative *family, const struct table *turns,
                           const struct turn *waiter)
{
    uint32_t process = (uint32_t)waiter->process;
    for (int step = 0; process && step < MOST_GENERATIONS; step++, process = family[process].parent) {
        const struct turn *ancestor = table_find(turns, &(struct turn){waiter->time_us, process});
        if (ancestor && ancestor->most_us >= waiter->piped_us / 2 && ancestor->busiest != waiter->process)
            return ancestor->busiest;
        // It is the busiest of its own pipeline.
        if (ancestor && step && ancestor->most_us >= waiter->piped_us / 2)
            return 0;
    }
    return 0;
}

struct table holdups_find(const struct analysis *analysis, const struct relative *family)
{
    const struct profile *profile = analysis->profile;
    struct table holdups = TABLE_OF(struct holdup, held_us);
    AUTO(table_free) struct table turns = TABLE_OF(struct turn, busy_us);
    if (profile->is_folded || !add_waits(profile, &turns))
        return holdups;
    TABLE_EACH (const struct thread_use, use, &profile->tables[ROW_THREAD_USE])
        turn_of(&turns, use->time_us, profile_thread(profile, use->thread)->process)->busy_us +=
            (double)use->running_us + (double)use->starved_us;
    for (uint32_t i = 0, count = turns.count; i < count; i++)
        tell_ancestors(family, &turns, *(struct turn *)table_row(&turns, i));
    TABLE_EACH (const struct turn, turn, &turns) {
        uint32_t stage = turn->piped_us > 0 ? find_stage(family, &turns, turn) : 0;
        if (!stage || family[stage].program == family[turn->process].program)
            continue;
        struct holdup *holdup = table_upsert(&holdups, &(struct holdup){turn->time_us, stage}, NULL);
        holdup->held_us = fmax(holdup->held_us, turn->piped_us);
    }
    return holdups;
}
