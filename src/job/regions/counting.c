#include "job/regions/counting.h"

#include "job/regions/library.h"
#include "profile/rows.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    pthread_mutex_t lock;
    const struct counting *_Atomic chosen;
    char complaint[PLAN_MESSAGE_BYTES];
    _Atomic enum counter_problem problems[PLAN_MAX_COUNTERS];
} state = {PTHREAD_MUTEX_INITIALIZER};

static struct counting *gather_sets(const struct plan *plan)
{
    struct counting *counting = calloc(1, sizeof *counting + (plan->set_count + 1) * sizeof *counting->sets);
    if (!counting)
        return NULL;
    counting->plan = *plan;
    for (int wants_usage = 1; wants_usage >= 0; wants_usage--)
        for (size_t i = 0; i < plan->set_count; i++) {
            struct counter_set *set = &counting->sets[counting->set_count];
            counting->set_count += set_gather(&counting->plan, i, set) && set->is_usage == wants_usage;
        }
    return counting;
}

static bool choose(const char *more, char message[PLAN_MESSAGE_BYTES])
{
    const char *variable = secure_getenv(COUNTERS_VARIABLE);
    char *text = NULL;
    struct plan *plan = calloc(1, sizeof *plan);
    if (plan && asprintf(&text, "%s,%s", variable ? variable : "", more ? more : "") < 0)
        text = NULL;
    if (text && plan_parse(text, plan)) {
        plan_try(plan, true);
        state.chosen = gather_sets(plan);
    }
    if (!state.chosen)
        (void)snprintf(message, PLAN_MESSAGE_BYTES, "%s",
                       plan && *plan->message ? plan->message : "out of memory");
    free(text);
    free(plan);

    for (size_t i = 0; state.chosen && i < state.chosen->plan.counter_count; i++)
        counting_lacks(&state.chosen->plan.counters[i], state.chosen->plan.counters[i].problem);
    library.wants_counters = state.chosen && state.chosen->set_count;
    return state.chosen;
}

bool counting_choose(const char *more, char message[PLAN_MESSAGE_BYTES])
{
    pthread_mutex_lock(&state.lock);
    if (state.chosen)
        (void)snprintf(message, PLAN_MESSAGE_BYTES, "the counters have been chosen already");
    bool is_done = !state.chosen && choose(more, message);
    pthread_mutex_unlock(&state.lock);
    return is_done;
}

const struct counting *counting_get(void)
{
    if (!state.chosen && library.wants_counters) {
        pthread_mutex_lock(&state.lock);
        if (!state.chosen && library.wants_counters)
            choose(NULL, state.complaint);
        pthread_mutex_unlock(&state.lock);
    }
    return state.chosen;
}

const char *counting_complaint(void)
{
    return state.complaint;
}

void counting_lacks(const struct counter *counter, enum counter_problem problem)
{
    if (atomic_exchange(&state.problems[counter - state.chosen->plan.counters], problem) == problem ||
        !probe_agent)
        return;
    volatile uint64_t *count = probe_agent->tally(
        &(struct tally_request){TALLY_UNCOUNTED, .key = problem, .name = counter->label, .forms = "s"});
    if (count)
        *count = 1; // a tally is saved only with a count
}

enum counter_problem counting_problem(const struct counter *counter)
{
    return state.problems[counter - state.chosen->plan.counters];
}

void counting_after_fork(void)
{
    pthread_mutex_init(&state.lock, NULL);
}
