#include "job/cuda/calls.h"

#include "base/clock.h"
#include "base/hash.h"
#include "job/cuda/log.h"
#include "job/cuda/strata.h"
#include "job/cuda/tell.h"
#include "job/cuda/windows.h"
#include "profile/rows.h"
#include "ticks.h"

#include <pthread.h>
#include <stdlib.h>

// Calls are reported within a second or so, and each needs a microsecond or more.
enum { MOST_FUNCTIONS = 2048, REMEMBERED_LAUNCHES = 1 << 17 };

// A stack with more frames is a framework's, and takes too long to know again at each launch.
enum { MOST_SHALLOW_FRAMES = 24 };

// A copy that returns sooner has only been queued.
enum { LEAST_WAIT_US = 25 };

// A thread is in a hurry if it makes so many launches in so little time.
enum { HURRIED_LAUNCHES = 4096 };
#define HURRIED_NS (3 * NS_PER_S / 2)

// A launch that takes so much longer than the quickest of its stratum has waited for something.
#define LEAST_HELD_NS (10 * NS_PER_US)

static const char held_name[] = "[launch, queue full]";

static const struct driver_function *functions[MOST_FUNCTIONS]; // as CUPTI counts them
static struct launch launches[REMEMBERED_LAUNCHES];
static _Atomic uint32_t held_window; // the last in which a launch found the queue full

struct call_tally {
    struct map_key key; // the region and the function, and the site
    volatile uint64_t *counters;
};

struct caller {
    struct call_site_finder finder, allocation_finder; // launches must not use up the credit of the second
    struct map tallies;
    struct strata strata;
    bool is_deep, has_waited, has_launched;
    uint32_t window; // of its last sample
    uint32_t launches;
    uint64_t counted_ns; // when `launches` was last a multiple of HURRIED_LAUNCHES
    struct caller *next_free;

    // The call that it is in.
    const struct driver_function *function; // or null
    bool is_wrapped;
    struct launch launch;
    volatile uint64_t *counters; // or null
    uint64_t entered_ticks, entered_ns;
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
    caller->has_launched = false;
    pthread_mutex_lock(&pool.lock);
    caller->next_free = pool.first;
    pool.first = caller;
    pthread_mutex_unlock(&pool.lock);
}

static struct caller *own_caller(void)
{
    if (LIKELY(this_caller))
        return this_caller;
    pthread_mutex_lock(&pool.lock);
    struct caller *caller = pool.first;
    pool.first = caller ? caller->next_free : NULL;
    pthread_mutex_unlock(&pool.lock);
    this_caller = caller ? caller : calloc(1, sizeof *caller);
    pthread_setspecific(pool.key, this_caller);
    return this_caller;
}

static void list_functions(const struct cupti *cupti)
{
    pthread_key_create(&pool.key, retire_caller);
    for (uint32_t id = 1; id < MOST_FUNCTIONS; id++) {
        const char *name = NULL;
        const struct driver_function *function =
            cupti->callback_name(CUPTI_DOMAIN_DRIVER, id, &name) == 0 && name ? function_named(name) : NULL;
        functions[id] = function && function->is_timed ? function : NULL;
    }
}

int calls_watch(const struct cupti *cupti, void *subscriber)
{
    static bool is_listed;
    if (!is_listed)
        list_functions(cupti);
    is_listed = true;
    int error = 0;
    for (uint32_t id = 1; id < MOST_FUNCTIONS && !error; id++)
        error = functions[id] ? cupti->enable_callback(1, subscriber, CUPTI_DOMAIN_DRIVER, id) : 0;
    return error;
}

static volatile uint64_t *counters_for(struct map *tallies, enum gpu_call_role role, const char *name,
                                       const struct call_site *site, uint32_t region)
{
    uint64_t key = hash_mix(hash_mix(0, (uint64_t)name), region) | 1;
    struct call_tally *tally = map_find(tallies, sizeof *tally, key, (uint64_t)site);
    if (LIKELY(tally))
        return tally->counters;
    volatile uint64_t *counters =
        probe_agent->tally(&(struct tally_request){.kind = TALLY_GPU_CALL,
                                                   .region = region,
                                                   .key = role,
                                                   .name = name,
                                                   .forms = role == CALL_HELD ? HELD_FORMS : CALL_FORMS,
                                                   .frames = site ? site->frames : NULL,
                                                   .frame_count = site ? site->frame_count : 0,
                                                   .is_totals_only = role == CALL_LAUNCH});
    tally = counters ? map_upsert(tallies, sizeof *tally, key, (uint64_t)site) : NULL;
    return tally ? tally->counters = counters : NULL;
}

static void add_call(volatile uint64_t *counters, uint64_t time)
{
    if (LIKELY(counters)) {
        counters[CALL_COUNT]++;
        counters[CALL_TIME] += time;
    }
}

static void locate(struct caller *caller, const char *name)
{
    struct launch *launch = &caller->launch;
    // A sample stands for many launches, so its line is worth more.
    caller->finder.is_eager = launch->window != 0;
    launch->origin = call_site_find(&caller->finder);
    const struct call_site *site = launch->origin.site;
    caller->counters = counters_for(&caller->tallies, caller->function->role, name, site, launch->region);
    caller->is_deep |= !site || site->has_script || site->frame_count > MOST_SHALLOW_FRAMES;
    if (UNLIKELY(!caller->has_launched))
        caller->has_launched = tell(GPU_MESSAGE_LAUNCHER, 0, NULL, 0);
}

static void begin(struct caller *caller, const struct driver_function *function, bool is_wrapped)
{
    caller->function = function;
    caller->is_wrapped = is_wrapped;
    caller->counters = NULL;
    caller->launch = (struct launch){.region = LIKELY(probe_agent) ? probe_agent->region() : 0,
                                     .is_launch = function->role == CALL_LAUNCH};
}

static void start_clocks(struct caller *caller)
{
    if (UNLIKELY(log_is_wanted)) {
        log_learn_rank();
        caller->entered_ns = clock_ns(CLOCK_MONOTONIC);
    }
    caller->entered_ticks = ticks_now();
}

static void end(struct caller *caller)
{
    uint64_t ticks = since(caller->entered_ticks, ticks_now());
    add_call(caller->counters, ticks);
    if (UNLIKELY(caller->entered_ns && caller->launch.correlation)) {
        uint64_t cpu_ns = clock_ns(CLOCK_MONOTONIC) - caller->entered_ns;
        launches[caller->launch.correlation % REMEMBERED_LAUNCHES].cpu_us = (float)cpu_ns / NS_PER_US;
    }
    enum gpu_call_role role = caller->function->role;
    caller->has_waited =
        role == CALL_WAIT || (role == CALL_COPY && ticks > LEAST_WAIT_US * ticks_in_about_a_microsecond());
    caller->function = NULL;
}

// Under a deep stack, a place is known by that depth and by the script's innermost line.
static struct stratum *find_stratum(struct caller *caller, const char *name, const uint64_t *arguments)
{
    uint64_t place = caller->is_deep
                         ? hash_mix(hash_mix(0, (uint64_t)arguments), probe_agent->script_glance())
                         : (uint64_t)caller->launch.origin.site;
    struct work_kind work = function_work(caller->function, arguments);
    uint64_t hash = hash_mix(hash_mix(0, (uint64_t)name), work.hash);
    caller->launch.size = work.size;
    return strata_next(&caller->strata, hash_mix(hash_mix(hash, place), caller->launch.region));
}

static void check_hurry(struct caller *caller, uint64_t now_ns)
{
    if (caller->counted_ns && now_ns - caller->counted_ns < HURRIED_NS)
        probe_agent->hurry();
    caller->counted_ns = now_ns;
}

static void enter_work(struct caller *caller, const char *name, const uint64_t *arguments)
{
    struct launch *launch = &caller->launch;
    bool is_located = !caller->is_deep;
    if (is_located)
        locate(caller, name);
    launch->stratum = windows_are_used() ? find_stratum(caller, name, arguments) : NULL;
    launch->time_ns = clock_ns(CLOCK_MONOTONIC);
    if (UNLIKELY(caller->launches++ % HURRIED_LAUNCHES == 0))
        check_hurry(caller, launch->time_ns);
    windows_enter(launch, caller->has_waited);
    struct stratum *stratum = launch->stratum;
    // A copy may wait for all the work before it, so its line matters each time.
    if (!is_located && (!launch->is_skipped || !launch->is_launch || !stratum))
        locate(caller, name);
    else if (!is_located)
        caller->counters = stratum->counters;
    if (stratum && launch->window) {
        stratum->site = launch->origin.site;
        stratum->counters = caller->counters;
        caller->window = launch->window;
    }
}

struct caller *calls_enter(const struct driver_function *function, const char *name,
                           const uint64_t *arguments)
{
    struct caller *caller = own_caller();
    if (UNLIKELY(!caller || caller->function))
        return NULL;
    begin(caller, function, true);
    if (function_gives_work(function))
        enter_work(caller, name, arguments);
    else
        locate(caller, name);
    start_clocks(caller);
    return caller;
}

// CUPTI does not see this launch. If it lately saw the queue full, that is what a slow one has waited for.
static void estimate_held(struct caller *caller)
{
    struct stratum *stratum = caller->launch.stratum;
    uint64_t time_ns = since(caller->launch.time_ns, clock_ns(CLOCK_MONOTONIC));
    stratum->quickest_ns = MIN(stratum->quickest_ns ?: LEAST_HELD_NS, time_ns);
    if (time_ns > stratum->quickest_ns + LEAST_HELD_NS)
        add_call(counters_for(&caller->tallies, CALL_HELD, held_name, stratum->site, caller->launch.region),
                 time_ns - stratum->quickest_ns);
}

void calls_leave(struct caller *caller, bool has_succeeded)
{
    const struct launch *launch = &caller->launch;
    if (launch->is_skipped && launch->is_launch && launch->stratum && held_window &&
        held_window + 1 >= caller->window)
        estimate_held(caller);
    end(caller);
    if (launch->time_ns)
        windows_leave(launch, has_succeeded);
}

const struct call_site *calls_find_site(void)
{
    struct caller *caller = own_caller();
    return caller ? call_site_find(&caller->allocation_finder).site : NULL;
}

void calls_notice(uint32_t function, const struct cupti_call *call)
{
    struct caller *caller = own_caller();
    if (UNLIKELY(!caller || function >= MOST_FUNCTIONS || !functions[function]))
        return;
    bool is_wrapped = caller->function && caller->is_wrapped;
    if (call->phase != CUPTI_ENTERING) {
        if (caller->function && !is_wrapped)
            end(caller);
        return;
    }
    if (!is_wrapped) {
        begin(caller, functions[function], false);
        if (probe_agent)
            locate(caller, call->function);
        start_clocks(caller);
    }
    caller->launch.correlation = call->correlation;
    launches[call->correlation % REMEMBERED_LAUNCHES] = caller->launch;
    __builtin_prefetch(&launches[(call->correlation + 4) % REMEMBERED_LAUNCHES], 1);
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
    if (!launch.is_launch || launch.is_skipped)
        return;
    held_window = MAX(held_window, launch.window);
    add_call(counters_for(&tallies, CALL_HELD, held_name, launch.origin.site, launch.region), time_ns);
}
