// Waits for the other ranks' files, so that the summary can be of them all.
#pragma once

#include "core/error.h"
#include "profile/profile.h"
#include "record/launch/ranks/placement.h"

// How long the other hosts' ranks have to end. If ours has failed, they will not until the launcher hears of
// it.
enum { GATHER_MS = 1200, GATHER_AFTER_FAILURE_MS = 200 };

// Returns when the folder has the finished files of `size` ranks, or of all that are there if that is 0, or
// with false at `deadline_ns`.
bool gather_ranks(const char *folder, uint32_t size, uint64_t deadline_ns);

// The same for one of the ranks. If their number is unknown, the others have GATHER_MS from its start to
// appear.
void gather_others(const char *folder, const struct placement *place, uint64_t deadline_ns);

// Whether the summary falls to this rank, because no rank before it runs under sonde.
bool gather_is_first(const char *folder, const struct placement *place, uint64_t end_ns);

// Reads as much of the profile of a job that ended at `end_ns` as leaves its summary done within 2 s.
struct error *gather_read(const char *folder, uint64_t end_ns, struct profile **profile);
