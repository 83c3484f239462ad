// How much of a call site's time is waiting for other ranks, and how much is transfer.
#pragma once

#include "analysis/query/query.h"

// By the id of a site's tally, the part of its ended calls' time that is waiting, from 0 to 1. It is NaN for
// polls, for MPI-IO, for starting and ending MPI, and in a profile with no durations. The caller frees it.
double *waiting_shares_find(const struct analysis *analysis);

// Adds a site's waiting to the cell, which stays as it is if the share is unknown. A call that has not
// returned is waiting.
void waiting_add(struct query *query, double *cell, uint32_t tally, double share);
