// The snapshots that a profile's holdings make up: see memory_rows.h.
#pragma once

#include "profile/profile.h"

struct holdings {
    const struct holding *first, *end; // null for none
};

// The snapshot that starts at this index of the table.
struct holdings holdings_at(const struct profile *profile, uint32_t index);

#define SNAPSHOTS_EACH(snapshot, profile, from)                                   \
    for (struct holdings snapshot = holdings_at(profile, from); (snapshot).first; \
         (snapshot) = holdings_at(profile, table_index(&(profile)->tables[ROW_HOLDING], (snapshot).end)))

#define HOLDINGS_EACH(row, snapshot) \
    for (const struct holding *row = (snapshot).first; row != (snapshot).end; row++)

double holdings_bytes(struct holdings snapshot);

// Of the rows from `first` on, keeps for each rank and device the last peak, and the last snapshot of each of
// a few steps of the run.
void holdings_fold(struct profile *profile, uint32_t first, uint64_t run_us);
