// A stack ends at the MPI function that it is in. What lies below is mostly spinning, under names that mean
// nothing to the user, and would pass for work.
#pragma once

#include "record/collect/naming/binaries.h"

bool is_mpi_probe(const struct job_binary *binary);

// The frame that stands for a location in a wrapper of the MPI probe; or 0. Where there are no probes, MPI's
// own functions count.
uint32_t mpi_frame_at(struct binaries *binaries, const struct job_binary *binary,
                      const struct location *location);
