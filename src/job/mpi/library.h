// The job's MPI library: its ABI, and what the probe asks of it. No question communicates. Types and
// communicators are asked about before a call has accepted them, so one that MPI would refuse is kept from
// it: the error would go to a handler that the job does not expect, and could end it.
#pragma once

#include "job/mpi/function.h"
#include "job/probe/mpi_abi.h"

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

static inline size_t handle_bytes(void)
{
    return abi.handle_mask == UINT32_MAX ? sizeof(uint32_t) : sizeof(mpi_word);
}

static inline int status_error(mpi_word status)
{
    return *(const int *)(status + abi.error_offset);
}

// After each call that starts or ends MPI.
void library_note_start_or_end(bool has_started_session);

// Whether MPI_COMM_WORLD may be used now.
bool library_has_world(void);

uint64_t library_type_bytes(mpi_word type);
uint64_t library_received_bytes(mpi_word status);
bool library_is_cancelled(mpi_word status);
int library_error_class(int error);

// Whether MPI_Waitall, when one request has failed, frees the later ones unless it is given statuses.
bool library_frees_after_failure(void);
void library_free_request(mpi_word handle_address);

// The three that follow it take only a communicator that is known.
bool library_knows_communicator(mpi_word communicator);
int library_rank_in(mpi_word communicator);
int library_count_reached(mpi_word communicator, enum reach reach);

// A bit for each of a rank's neighbours that is MPI_PROC_NULL, as beyond the edge of a grid.
enum { MOST_SIDES = 64 };
uint64_t library_absent_neighbours(mpi_word communicator);

// Negative if that process is not of MPI_COMM_WORLD.
int library_world_rank(mpi_word communicator, int rank);
