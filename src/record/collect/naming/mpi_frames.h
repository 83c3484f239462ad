// A stack ends at the MPI function that it is in. What lies below is mostly spinning, under names that mean
// nothing to the user, and would pass for work.
#pragma once

#include "record/collect/naming/space.h"

// The frame that stands for an address in one of the MPI probe's wrappers, or 0 if it is in none.
uint32_t mpi_frame_at(struct space *space, const struct mapping *mapping, uint64_t address);
