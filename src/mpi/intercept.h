// What happens round each call. Both pass it on and return its result. `frame` is the wrapper's.
#pragma once

#include "mpi/call.h"

int intercept(struct call *call, const struct mpi_function *function, const void *frame);
int intercept_poll(struct call *call, const struct mpi_function *function, const void *frame);
