// The launchers that sonde knows, for the command and for code inside the job alike.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The programs that start ranks, without the endings that tell one MPI's from another's.
#define LAUNCHER_NAMES "mpirun|mpiexec|orterun|prterun|mpirun_rsh|srun|aprun|ibrun|torchrun"
// The same with those endings, and the launchers' daemons on each node, as extended shell patterns.
#define LAUNCHER_PATTERN "@(" LAUNCHER_NAMES ")?(.@(openmpi|mpich|hydra|lam))"
#define LAUNCHER_DAEMON_NAMES "orted|prted|*pmi_proxy|hydra_bstrap_proxy|mpispawn"

enum { MOST_ID_VARIABLES = 4 };

// Some need more than their variables to be understood.
enum launcher_family { FAMILY_PLAIN, FAMILY_TORCHRUN, FAMILY_HYDRA, FAMILY_PALS, FAMILY_SLURM };

struct launcher {
    const char *name;

    // Variables. A launcher need not set the sizes.
    const char *rank, *size, *local_size;
    const char *ids[MOST_ID_VARIABLES]; // these tell one launch from another; the first must be set
    const char *local_id;               // so does this, but it differs between the ranks

    enum launcher_family family;
};

// The innermost come first: under `srun torchrun`, or mpirun in a Slurm job, Slurm's task is only a daemon.
// It ends with one that has no name.
extern const struct launcher launchers[];

// Whether the variables make this process one of the launcher's ranks.
bool launcher_started_us(const struct launcher *launcher, char *const *environment);

// The rank, as the first such launcher spells it; or null.
const char *launcher_rank(char *const *environment);

// False, with nothing changed, unless the variable is set to a number up to INT32_MAX. `name` may be null.
bool launcher_number(char *const *environment, const char *name, uint32_t *number);
