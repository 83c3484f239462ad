// Tells a test when a phase began or ended.
#pragma once

#include "../work.h"

static inline void stamp(const char *name)
{
    printf("%s %f\n", name, seconds_on(CLOCK_REALTIME));
    fflush(stdout);
}
