// The MPI functions that the probe stands in for.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Any argument of theirs, under any ABI, is passed as one of these is. The upper half of an int is garbage.
typedef uint64_t mpi_word;

enum { MOST_ARGUMENTS = 13 };

// Surplus arguments do no harm to a C function.
typedef int mpi_code(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word,
                     mpi_word, mpi_word, mpi_word, mpi_word);

// The order matters: the interceptors test for ranges of these.
enum role {
    ROLE_WAITS,           // it has a time, but no size
    ROLE_POLLS,           // the same, but may be called so often that clocks would cost too much
    ROLE_COMPLETES,       // it waits for requests
    ROLE_TESTS,           // it polls them
    ROLE_MOVES,           // its arguments give a size
    ROLE_RECEIVES,        // its status does
    ROLE_POSTS,           // the status of the call that completes it does
    ROLE_STARTS_REQUESTS, // the calls that prepared its requests did
    ROLE_PREPARES,
    ROLE_STARTS_OR_ENDS,
    ROLE_FREES_COMMUNICATOR,
    ROLE_FREES_TYPE,    // not counted
    ROLE_FREES_REQUEST, // not counted
    ROLE_MAKES_REQUEST, // not counted
    ROLE_CONTROLS,      // not counted
};

static inline bool role_has_bytes(enum role role)
{
    return role >= ROLE_MOVES && role <= ROLE_STARTS_REQUESTS;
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
    enum role role;
    enum reach reach;
    bool is_large;  // its counts have 64 bits
    bool is_simple; // it has a count and a type, and nothing else bears on the size but a rank
    struct amount amount, amount_in_place;
    uint8_t buffer, communicator, destination, rank, root, partitions, status, request, new_request, source,
        message;
    struct outcome outcome;
    const char *name, *letters; // without "MPI_"; as in functions.h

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
