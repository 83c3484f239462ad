#include "job/regions/library.h"

#include "hardware/counters/plan.h"
#include "job/regions/alone.h"
#include "job/regions/region_thread.h"

#include <pthread.h>
#include <stdlib.h>

static const struct moment never;
struct library library = {.last_moment = &never};

static void turn_on(void)
{
    const char *counters = secure_getenv(COUNTERS_VARIABLE);
    library.wants_counters = counters && *counters;
    library.start = moment_now();
    library.is_on = threads_start();
}

void library_turn_on(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, turn_on);
}

volatile uint64_t *library_tally(const struct tally_request *request)
{
    volatile uint64_t *counters = probe_agent ? probe_agent->tally(request) : NULL;
    return counters ? counters : calloc(strlen(request->forms), sizeof *counters);
}

static __attribute__((constructor)) void start(void)
{
    if (probe_connect(PROBE_API_UP_TO(follow_region)))
        library_turn_on();
    if (probe_agent && probe_agent->size_bytes >= PROBE_API_UP_TO(last_moment))
        library.last_moment = probe_agent->last_moment;
    alone_start();
}

static __attribute__((destructor)) void finish(void)
{
    if (this_thread)
        thread_end_all(this_thread);
    alone_finish();
}
