// Waits for the other ranks' files, so that the summary can be of them all.
#pragma once

#include <stdint.h>

// Returns when the folder has the finished files of `size` ranks, or of all that are there if that is 0, or
// at `deadline_ns`.
void gather_ranks(const char *folder, uint32_t size, uint64_t deadline_ns);
