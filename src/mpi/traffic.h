// How much a call moved, and to whom. These are for calls that have succeeded.
#pragma once

#include "mpi/call.h"
#include "mpi/site.h"

// For a function that moves or receives data, or starts requests.
void traffic_count(struct mpi_thread *thread, struct site *site, const struct mpi_function *function,
                   const struct call *call);

// Notes what a persistent request will move each time that it is started.
void traffic_prepare(const struct mpi_function *function, const struct call *call);
