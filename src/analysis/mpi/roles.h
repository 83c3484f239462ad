#pragma once

#include "channel/mpi_roles.h"

#include <stdbool.h>

// The role of a function such as "MPI_Send". One that the table lacks only waits.
enum mpi_role mpi_role_of(const char *function);

// Whether it blocks until a message comes, and sends none.
bool mpi_awaits_message(const char *function);
