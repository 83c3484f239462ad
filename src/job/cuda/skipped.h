// Launches that are not traced. Each is *replayed*: it is given the operations of a sample of its stratum,
// from the last window that had one, at the time when its streams were free for them. So counts are those of
// the real calls, and the time between launches is that of the job while nothing slowed it.
#pragma once

#include "job/cuda/totals.h"

// One thread at a time may add.
bool skipped_is_full(void);
void skipped_add(const struct launch *launch);

// These are for the thread that is in totals.h.
void skipped_learn(const struct launch *launch, const struct charge *charge);
void skipped_replay(uint64_t until_ns);
