// The job's MPI calls, as the probe counted them.
#pragma once

#include "analysis/analysis.h"

// By function, and by function and call site; the longest first.
struct sheet mpi_functions_sheet(const struct analysis *analysis);
struct sheet mpi_sites_sheet(const struct analysis *analysis);

// For each function, how many calls had each class of size.
struct sheet mpi_sizes_sheet(const struct analysis *analysis);

// What each rank sent to each other, point to point; the most bytes first.
struct sheet mpi_peers_sheet(const struct analysis *analysis);

// The tally if it is of this kind and in the selection, or else null.
const struct tally *mpi_tally(const struct analysis *analysis, uint32_t id, enum tally_kind kind);

// All the time of a TALLY_MPI_SITE.
double mpi_site_us(const struct analysis *analysis, uint32_t tally);
