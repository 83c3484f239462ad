// Which rank of which launch this process is, by the variables that launchers set.
#pragma once

#include <stdint.h>

struct placement {
    const char *launcher; // null if no launcher started us
    uint32_t rank, size;  // the size is 0 if unknown
    uint64_t launch_id;   // the same on every host, and never 0
    char name[64];        // for the launch's profile, also the same on every host
};

// The only rank of a launch is a plain run.
struct placement placement_find(void);
