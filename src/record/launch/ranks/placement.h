// Which rank of which launch this process is, by the variables that launchers set.
#pragma once

#include "profile/folder/claim.h"

#include <stdbool.h>
#include <stdint.h>

struct placement {
    const char *launcher; // null if no launcher started us
    uint32_t rank, size;  // the size is 0 if unknown
    uint64_t launch_id;   // the same on every host, and never 0
    bool has_all_here;    // the ranks are known to be all on this host
    uint64_t start_ns;    // of this rank
    struct arrival arrival;
    char name[64]; // for the launch's profile, also the same on every host
};

struct placement placement_find(void);

// The only rank of a launch is as good as a plain run.
static inline bool placement_has_company(const struct placement *place)
{
    return place->launcher && place->size != 1;
}

// The value of RELAY_WATCH_VARIABLE for this process.
char *placement_watch_list(void);

// Sets `name` from `launcher` and `launch_id`.
void placement_name_by_id(struct placement *place);
