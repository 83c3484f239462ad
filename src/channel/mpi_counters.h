// What the MPI probe's tallies count, for the probe and for the analysis.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Each wrapper is exported under this prefix and its function's name, by which the collector knows it.
#define MPI_WRAPPER_PREFIX "sonde_"
#define MPI_PROBE_FILE_NAME "libsonde-mpi.so"

// Names the ABI of the MPI that the probe has taken up; null if there is none.
#define MPI_ABI_NAMER_SYMBOL "sonde_probe_abi"
typedef const char *mpi_abi_namer(void);

// A function and its twin for large counts, whose name ends in "_c", go by one name.
static inline size_t mpi_name_length(const char *name)
{
    size_t length = strlen(name);
    return length > 2 && strcmp(name + length - 2, "_c") == 0 ? length - 2 : length;
}

// TALLY_MPI_SITE: one function, which is the name, at one call site. The key has these flags. Its time is the
// sum of three: that of the calls that have ended, of one that has not, and of the samples in untimed polls.
// Receives that were posted there and not seen to complete are missing from its bytes.
enum { SITE_HAS_BYTES = 1, SITE_STARTS_OR_ENDS_MPI = 2 };
enum {
    SITE_CALLS,
    SITE_TIME,
    SITE_OPEN,
    SITE_BYTES,
    SITE_SAMPLED_NS,
    SITE_POSTED,
    SITE_COMPLETED,
    SITE_COUNTERS
};
#define SITE_FORMS "stossss"

static inline bool site_counter_is_time(uint64_t counter)
{
    return counter == SITE_TIME || counter == SITE_OPEN || counter == SITE_SAMPLED_NS;
}

// TALLY_MPI_SIZES: how many of those calls had each size. Counter 0 is for empty messages, counter N for
// those from 2^(N-1) bytes to just under 2^N, and the last for all that are larger too.
enum { SIZE_CLASSES = 42 };

static inline uint32_t size_class(uint64_t bytes)
{
    uint32_t bits = bytes ? 64 - (uint32_t)__builtin_clzll(bytes) : 0;
    return bits < SIZE_CLASSES ? bits : SIZE_CLASSES - 1;
}

// TALLY_MPI_DURATIONS: those calls of a site that are of one size class, which is the key. A call is *long*
// if it took over LONG_CALL_FACTOR times the shortest. Of calls under a microsecond, only the first is
// counted. The size of a call that completes requests is all that its thread has moved since the previous
// such call.
enum { LONG_CALL_FACTOR = 2 };
enum { DURATION_CALLS, DURATION_TIME, DURATION_LONG_CALLS, DURATION_LONG_TIME };
#define DURATION_FORMS "stst"

// TALLY_MPI_PEER: what one rank of MPI_COMM_WORLD sent to another. The key has the sender above the receiver.
enum { PEER_SENDER_SHIFT = 32 };
enum { PEER_MESSAGES, PEER_BYTES };
#define PEER_FORMS "ss"

// TALLY_MPI_PAUSE: the time for which MPI_Pcontrol had stopped the counting.
enum { PAUSE_TIME, PAUSE_OPEN };
#define PAUSE_FORMS "to"
