// How the threads of the busiest process share its work. All is in CPU time, which a crowded machine does not
// stretch.
#pragma once

#include "analysis/findings/activity.h"

struct team {
    double threads;
    double serial_s;   // the main thread's work while the others have none
    double parallel_s; // the longest of the threads' shares of the rest
    uint32_t serial_frame;

    // The user's OpenMP region that loses most by uneven shares.
    struct uneven {
        double most_s, mean_s, least_s;
        double waited_s; // by the thread with the least, anywhere in the runtime
        uint32_t own_frame;
    } uneven;
};

// All zeros unless two threads or more run the user's own code. The caller frees it.
struct team *team_measure(const struct analysis *analysis, const struct activities *activities);
