// Calls that complete requests, or tell that they are complete.
#pragma once

#include "mpi/intercept.h"

// As those of intercept.h. Whether or not the call is counted, the receives that it completes get their
// sizes.
int intercept_completion(struct call *call, const struct mpi_function *function, const void *frame);
