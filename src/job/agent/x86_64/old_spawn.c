// For programs that were linked before glibc 2.15, these run a script that has no #! line: see
// SPAWN_XFLAGS_TRY_SHELL in glibc's posix/spawn.c.
#include "base/compiler.h"
#include "job/agent/exec.h"
#include "job/probe/lookup.h"

EXPORT int sonde_old_spawn(SPAWN_PARAMETERS), sonde_old_spawnp(SPAWN_PARAMETERS);
__asm__(".symver sonde_old_spawn, posix_spawn@GLIBC_2.2.5");
__asm__(".symver sonde_old_spawnp, posix_spawnp@GLIBC_2.2.5");

int sonde_old_spawn(SPAWN_PARAMETERS)
{
    return exec_spawn(lookup_next_older("posix_spawn"), false, SPAWN_ARGUMENTS);
}

int sonde_old_spawnp(SPAWN_PARAMETERS)
{
    return exec_spawn(lookup_next_older("posix_spawnp"), true, SPAWN_ARGUMENTS);
}
