#include "analysis/mpi/roles.h"

#include "core/alloc.h"

#include <string.h>

enum mpi_role mpi_role_of(const char *function)
{
    static const struct {
        const char *name;
        enum mpi_role role;
    } known[] = {
#define FUNCTION(name, role, reach, arguments) {"MPI_" #name, MPI_ROLE_##role},
#include "channel/mpi_functions.h"
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(known[i].name, function) == 0)
            return known[i].role;
    return MPI_ROLE_WAITS;
}

bool mpi_awaits_message(const char *function)
{
    return mpi_role_of(function) == MPI_ROLE_RECEIVES || strcmp(function, "MPI_Probe") == 0 ||
           strcmp(function, "MPI_Mprobe") == 0;
}
