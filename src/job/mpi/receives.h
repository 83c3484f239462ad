// Receives that are posted by one call, and whose size is known only when another completes them.
//
// MPI may hand a request's handle to a second thread before the first, which completed it, gets to look it
// up. So a handle is looked up as of a moment: the one at which the completing call began.
#pragma once

#include "job/mpi/site.h"

struct receives_summary {
    _Atomic uint64_t moment; // advances whenever a handle comes to mean a receive, or is taken from one
    _Atomic size_t awaited;
};

extern struct receives_summary receives;

// The site must have its `sizes`. Any thread may then add to them, so they are written only through here.
void receives_post(const struct site *site, mpi_word handle);
void receives_count_known(const struct site *site, uint64_t bytes);

// The handle now means another request. A receive that is freed or fails stays without a size.
void receives_displace(mpi_word handle);

// Charges the receive that the handle meant at that moment, if there was one, to the site that posted it.
void receives_complete(mpi_word handle, uint64_t moment, mpi_word status);
