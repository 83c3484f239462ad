#include "analysis/mpi/roles.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "core/memo.h"

#include <string.h>

static enum mpi_role look_up(const char *function)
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

enum mpi_role mpi_role_of(const char *function)
{
    static struct memo memo; // it is asked for each site of each rank
    uint64_t hash = hash_bytes(function, strlen(function));
    uint32_t role;
    return memo_recall(&memo, hash, &role) ? role : memo_keep(&memo, hash, look_up(function));
}

bool mpi_awaits_message(const char *function)
{
    return mpi_role_of(function) == MPI_ROLE_RECEIVES || strcmp(function, "MPI_Probe") == 0 ||
           strcmp(function, "MPI_Mprobe") == 0;
}
