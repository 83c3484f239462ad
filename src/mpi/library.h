// The job's MPI library: its ABI, and what the probe asks of it. No question communicates. A handle must be
// one that a call has just accepted, since a bad one could end the job.
#pragma once

#include "mpi/function.h"

#include <link.h>

struct abi {
    mpi_word handle_mask;
    mpi_word world, byte; // MPI_COMM_WORLD, MPI_BYTE
    mpi_word in_place, status_ignore;
    int proc_null;
    int cartesian, graph; // kinds of topology
};

extern struct abi abi;

// Room for an MPI_Status of any ABI.
struct status {
    mpi_word words[4];
};

// False, with nothing changed, unless the module is an MPI whose ABI is known.
bool library_adopt(const struct link_map *module);

static inline mpi_word handle_at(mpi_word array, size_t index)
{
    return abi.handle_mask == UINT32_MAX ? ((const uint32_t *)array)[index]
                                         : ((const mpi_word *)array)[index];
}

// Whether MPI_COMM_WORLD may be used now.
bool library_has_world(void);

uint64_t library_type_bytes(mpi_word type);
uint64_t library_received_bytes(mpi_word status);
int library_rank_in(mpi_word communicator);
int library_count_reached(mpi_word communicator, enum reach reach);

// Negative if that process is not of MPI_COMM_WORLD.
int library_world_rank(mpi_word communicator, int rank);
