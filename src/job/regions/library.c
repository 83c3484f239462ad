#include "job/regions/library.h"

#include "channel/channel.h"
#include "hardware/counters/plan.h"
#include "job/regions/alone.h"
#include "job/regions/lane.h"

#include <pthread.h>
#include <stdlib.h>

struct library library;

extern const struct probe_api sonde_probe_api __attribute__((weak));

static void turn_on(void)
{
    const char *counters = secure_getenv(COUNTERS_VARIABLE);
    library.wants_counters = counters && *counters;
    library.start = moment_now();
    library.is_on = lanes_start();
}

void library_turn_on(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, turn_on);
}

volatile uint64_t *library_tally(const struct tally_request *request)
{
    volatile uint64_t *counters = library.agent ? library.agent->tally(request) : NULL;
    return counters ? counters : calloc(strlen(request->forms), sizeof *counters);
}

static __attribute__((constructor)) void start(void)
{
    const struct probe_api *agent = &sonde_probe_api;
    if (agent && agent->version == CHANNEL_VERSION && *agent->image) {
        library.agent = agent;
        library_turn_on();
    }
    alone_start();
}

static __attribute__((destructor)) void finish(void)
{
    if (this_lane)
        lane_end_all(this_lane);
    alone_finish();
}
