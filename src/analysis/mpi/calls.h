// The job's MPI calls, as the probe counted them.
#pragma once

#include "analysis/place.h"
#include "analysis/query/spec.h"
#include "channel/mpi_roles.h"

struct mpi_call_row {
    struct mpi_call_key {
        uint32_t name, frame;
    } key;
    const char *function, *module;
    struct place place; // of a site
    double calls, bytes, time_s, percent, mean_bytes;
    double waiting_s, transfer_s; // parts of the time: see waiting.h
    const char *late_ranks;       // of a site: those that the others wait for there; or null
    double unsized;               // receives that were not seen to complete
    enum mpi_role role;

    // Of the whole run.
    bool has_size, moved_bytes, is_split;
};

// By function, and by function and call site; the longest first.
extern const struct table_spec mpi_functions_table, mpi_sites_table;

// For each function, how many calls had each class of size.
extern const struct table_spec mpi_sizes_table;

struct peer_row {
    uint32_t key[2];
    double from, to, messages, bytes, mean_bytes;
};

// What each rank sent to each other, point to point; the most bytes first. With a uint32_t as the query's
// argument, so many neighbouring ranks count as one.
extern const struct table_spec mpi_peers_table;

// The tally if it is of this kind and in the selection, or else null.
const struct tally *mpi_tally(const struct analysis *analysis, uint32_t id, enum tally_kind kind);

// The frame that a site goes by: the user's own line, even where it inlines a binding's code.
uint32_t mpi_site_frame(const struct analysis *analysis, uint32_t stack);
