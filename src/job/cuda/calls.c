#include "job/cuda/calls.h"

#include "base/clock.h"
#include "job/cuda/log.h"
#include "job/cuda/tell.h"
#include "profile/rows.h"
#include "ticks.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>

// Calls are reported within a second or so, and each needs a microsecond or more.
enum { MOST_FUNCTIONS = 2048, REMEMBERED_LAUNCHES = 1 << 17 };

static const struct {
    const char *pattern;
    enum gpu_call_role role;
} watched[] = {
    {"cuLaunch*Kernel*", CALL_LAUNCH},
    {"cuLaunchGrid*", CALL_LAUNCH},
    {"cuGraphLaunch*", CALL_LAUNCH},
    {"cuMemset*", CALL_LAUNCH},
    {"cuMemcpy*", CALL_COPY},
    {"cu*Synchronize*", CALL_WAIT},
    // These wait for all the work before them.
    {"cuMemFree_v2", CALL_WAIT},
    {"cuMemFreeHost", CALL_WAIT},
    {"cuMemHostUnregister", CALL_WAIT},
};

static uint8_t roles[MOST_FUNCTIONS];
static struct launch launches[REMEMBERED_LAUNCHES];

struct call_tally {
    struct map_key key; // the region and the function, and the site
    volatile uint64_t *counters;
};

struct caller {
    struct call_site_finder finder;
    struct map tallies;
    volatile uint64_t *counters; // of the call that it is in, or null
    uint64_t entered_ticks, entered_ns;
    struct caller *next_free;
};

static __thread struct caller *this_caller;

// A thread that ends leaves its state to the next, so that short threads do not use up the tallies.
static struct {
    pthread_mutex_t lock;
    pthread_key_t key;
    struct caller *first;
} pool = {PTHREAD_MUTEX_INITIALIZER};

static void retire_caller(void *state)
{
    struct caller *caller = state;
    this_caller = NULL;
    pthread_mutex_lock(&pool.lock);
    caller->next_free = pool.first;
    pool.first = caller;
    pthread_mutex_unlock(&pool.lock);
}

static struct caller *enlist_caller(void)
{
    pthread_mutex_lock(&pool.lock);
    struct caller *caller = pool.first;
    pool.first = caller ? caller->next_free : NULL;
    pthread_mutex_unlock(&pool.lock);
    this_caller = caller ? caller : calloc(1, sizeof *caller);
    pthread_setspecific(pool.key, this_caller);
    tell(GPU_MESSAGE_LAUNCHER, 0, NULL, 0);
    return this_caller;
}

int calls_watch(const struct cupti *cupti, void *subscriber)
{
    pthread_key_create(&pool.key, retire_caller);
    for (uint32_t id = 1; id < MOST_FUNCTIONS; id++) {
        const char *name = NULL;
        if (cupti->callback_name(CUPTI_DOMAIN_DRIVER, id, &name) != 0 || !name)
            continue;
        for (size_t i = 0; i < COUNT_OF(watched); i++) {
            if (fnmatch(watched[i].pattern, name, 0) != 0)
                continue;
            roles[id] = (uint8_t)watched[i].role;
            int error = cupti->enable_callback(1, subscriber, CUPTI_DOMAIN_DRIVER, id);
            if (error)
                return error;
        }
    }
    return 0;
}

static volatile uint64_t *counters_for(struct map *tallies, uint32_t function, enum gpu_call_role role,
                                       const char *name, const struct launch *launch)
{
    const struct call_site *site = launch->origin.site;
    uint64_t key = (launch->region + 1ULL) * MOST_FUNCTIONS + function;
    struct call_tally *tally = map_find(tallies, sizeof *tally, key, (uint64_t)site);
    if (LIKELY(tally))
        return tally->counters;
    volatile uint64_t *counters =
        probe_agent->tally(&(struct tally_request){.kind = TALLY_GPU_CALL,
                                                   .region = launch->region,
                                                   .key = role,
                                                   .name = name,
                                                   .forms = role == CALL_HELD ? HELD_FORMS : CALL_FORMS,
                                                   .frames = site ? site->frames : NULL,
                                                   .frame_count = site ? site->frame_count : 0,
                                                   .is_totals_only = role == CALL_LAUNCH});
    tally = counters ? map_upsert(tallies, sizeof *tally, key, (uint64_t)site) : NULL;
    return tally ? tally->counters = counters : NULL;
}

static void enter(struct caller *caller, uint32_t function, const struct cupti_call *call)
{
    struct launch launch = {call->correlation};
    if (LIKELY(probe_agent)) {
        launch.origin = call_site_find(&caller->finder);
        launch.region = probe_agent->region();
        launch.is_launch = roles[function] == CALL_LAUNCH;
        caller->counters = counters_for(&caller->tallies, function, roles[function], call->function, &launch);
    }
    launches[call->correlation % REMEMBERED_LAUNCHES] = launch;
    __builtin_prefetch(&launches[(call->correlation + 4) % REMEMBERED_LAUNCHES], 1);
    if (UNLIKELY(log_is_wanted)) {
        log_learn_rank();
        caller->entered_ns = clock_ns(CLOCK_MONOTONIC);
    }
    caller->entered_ticks = ticks_now();
}

static void leave(struct caller *caller, const struct cupti_call *call)
{
    if (LIKELY(caller->counters)) {
        caller->counters[CALL_COUNT]++;
        caller->counters[CALL_TIME] += since(caller->entered_ticks, ticks_now());
    }
    if (UNLIKELY(caller->entered_ns)) {
        uint64_t cpu_ns = clock_ns(CLOCK_MONOTONIC) - caller->entered_ns;
        launches[call->correlation % REMEMBERED_LAUNCHES].cpu_us = (float)cpu_ns / NS_PER_US;
    }
    caller->counters = NULL;
    caller->entered_ns = 0;
}

void calls_notice(uint32_t function, const struct cupti_call *call)
{
    struct caller *caller = LIKELY(this_caller) ? this_caller : enlist_caller();
    if (UNLIKELY(!caller || function >= MOST_FUNCTIONS))
        return;
    if (call->phase == CUPTI_ENTERING)
        enter(caller, function, call);
    else
        leave(caller, call);
}

struct launch calls_recall(uint32_t correlation)
{
    struct launch launch = launches[correlation % REMEMBERED_LAUNCHES];
    return launch.correlation == correlation ? launch : (struct launch){0};
}

// Any other call that is held up counts as a wait already, or is not watched.
void calls_count_held(uint32_t correlation, uint64_t time_ns)
{
    static struct map tallies;
    struct launch launch = calls_recall(correlation);
    volatile uint64_t *counters =
        launch.is_launch ? counters_for(&tallies, 0, CALL_HELD, "[launch, queue full]", &launch) : NULL;
    if (counters) {
        counters[CALL_COUNT]++;
        counters[CALL_TIME] += time_ns;
    }
}
