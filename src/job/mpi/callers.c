#include "job/mpi/callers.h"

#include "base/compiler.h"

#include <fnmatch.h>
#include <stdatomic.h>

enum { MOST_CALLERS = 64 };

static struct {
    mpi_word start, end;
    enum caller_kind kind;
} callers[MOST_CALLERS];
static _Atomic size_t caller_count;

enum caller_kind caller_kind_by_path(const char *path)
{
    static const struct {
        const char *pattern;
        enum caller_kind kind;
    } known[] = {
        {"*/libmpi*_mpifh*.so*", CALLER_RELAY}, {"*/libmpi*_usempi*.so*", CALLER_RELAY},
        {"*/libmpi*fort*.so*", CALLER_RELAY},   {"*/libmpi*cxx*.so*", CALLER_RELAY},
        {"*/libmpichf90*.so*", CALLER_RELAY},   {"*/libfmpich*.so*", CALLER_RELAY},
        {"*/libboost_mpi*.so*", CALLER_RELAY},  {"*/mpi4py/MPI*.so", CALLER_SCRIPT},
        {"*/Rmpi.so", CALLER_SCRIPT},           {"*/pbdMPI.so", CALLER_SCRIPT},
        {"*/libmpi_ilp64.so*", CALLER_RELAY},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (fnmatch(known[i].pattern, path, 0) == 0)
            return known[i].kind;
    return CALLER_OTHER;
}

void callers_add(enum caller_kind kind, mpi_word start, mpi_word end)
{
    size_t count = caller_count;
    if (count == MOST_CALLERS || caller_kind(start) == kind)
        return;
    callers[count].start = start;
    callers[count].end = end;
    callers[count].kind = kind;
    caller_count = count + 1;
}

// The latest first, since a library may lie where another did.
enum caller_kind caller_kind(mpi_word address)
{
    for (size_t i = caller_count; i-- > 0;)
        if (address >= callers[i].start && address < callers[i].end)
            return callers[i].kind;
    return CALLER_OTHER;
}
