// The MPI functions that the probe stands in for.
#pragma once

#include "channel/mpi_roles.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Any argument of theirs, under any ABI, is passed as one of these is. The upper half of an int is garbage.
typedef uint64_t mpi_word;

enum { MOST_ARGUMENTS = 13 };

// Surplus arguments do no harm to a C function.
typedef int mpi_code(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word,
                     mpi_word, mpi_word, mpi_word, mpi_word);

static inline bool role_has_bytes(enum mpi_role role)
{
    return role >= MPI_ROLE_MOVES && role <= MPI_ROLE_STARTS_REQUESTS;
}

// How many ranks a call has data for.
enum reach {
    REACH_ONE,        // of an array of counts, the caller's own entry holds
    REACH_GROUP,      // the caller's group
    REACH_PARTNERS,   // the same, or the other group of an intercommunicator
    REACH_NEIGHBOURS, // in the communicator's topology
};

// Here and below, an argument's position counts from 1, and is 0 if the function has no such argument.
struct amount {
    uint8_t count, counts, type, types;
};

// Where a call takes the requests to complete, and tells which it has.
struct outcome {
    uint8_t requests, flag, count, indices;
    bool is_by_value, has_many_statuses;
};

struct mpi_function {
    enum mpi_role role;
    enum reach reach;
    bool is_large;  // its counts have 64 bits
    bool is_simple; // it has a count and a type, and nothing else bears on the size but a rank
    struct amount amount, amount_in_place;
    uint8_t buffer, communicator, destination, rank, root, partitions, status, request, new_request, source,
        message;
    struct outcome outcome;
    const char *name, *letters; // without "MPI_"; as in channel/mpi_functions.h

    // Under its own name, and under "PMPI_". They differ where another tool comes between.
    struct way {
        mpi_code *wrapper, *next;
    } ways[2];
};

extern struct mpi_function functions[];
extern const size_t function_count;

// Fills in the positions.
void function_read_letters(struct mpi_function *function);

// The way that a symbol names, or null.
struct way *way_named(const char *symbol);
