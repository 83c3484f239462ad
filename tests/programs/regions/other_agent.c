// Stands in for the agent of another release, and prints how many tallies libsonde asked it for.
// VERSIONS_AHEAD and LAST_MEMBER say how its interface differs.
#include "channel/probe.h"

#include <sonde.h>
#include <stdio.h>

#ifndef VERSIONS_AHEAD
#define VERSIONS_AHEAD 0
#define LAST_MEMBER follow_region
#endif

static const uint32_t image = 1;
static int tallies;

static volatile uint64_t *tally(const struct tally_request *request)
{
    (void)request;
    tallies++;
    return NULL;
}

static void follow_region(const uint32_t *id)
{
    (void)id;
}

const struct probe_api sonde_probe_api = {PROBE_API_VERSION + VERSIONS_AHEAD, PROBE_API_UP_TO(LAST_MEMBER),
                                          &image, .tally = tally, .follow_region = follow_region};

int main(void)
{
    sonde_begin("work");
    sonde_end("work");
    printf("%d\n", tallies);
}
