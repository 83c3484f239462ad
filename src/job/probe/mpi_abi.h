// Which ABI an MPI library has. The MPI probe needs it for every call, and the CUDA probe for a rank.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct abi {
    uint64_t handle_mask;
    uint64_t world, byte; // MPI_COMM_WORLD, MPI_BYTE
    uint64_t in_place, status_ignore;
    int proc_null;
    int cartesian, graph;                          // kinds of topology
    uint64_t no_type, no_communicator, no_message; // MPI_DATATYPE_NULL, MPI_COMM_NULL, MPI_MESSAGE_NO_PROC
    size_t status_bytes, error_offset;             // of MPI_Status, and of its MPI_ERROR
    int error_in_status, error_pending;
    const char *name;
};

// False, with nothing changed, unless the module is an MPI whose ABI is known.
bool mpi_abi_of(const struct link_map *module, struct abi *abi);
