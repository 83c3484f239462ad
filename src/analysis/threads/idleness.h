// When each rank kept less than one core at work: the time that some wait has to answer for.
#pragma once

#include "analysis/analysis.h"

struct idleness {
    VEC(struct idle_mark) marks; // one for each reading, by rank and then by time
    double total_us;
    double while_running_us; // the part in slices with some work, which a lack of cores could explain
};

struct idleness idleness_measure(const struct analysis *analysis);
void idleness_free(struct idleness *idleness);

// How much of a wait can have fallen in its rank's idle time.
double idleness_during(const struct idleness *idleness, uint32_t rank, const struct sample *wait);
