// `sonde mpirun ./app` comes down to `mpirun sonde ./app`, without a change to the launcher's arguments.
//
// The first sonde only makes the folder and prints the summary. Its options are relayed to one sonde for each
// rank, which Open MPI starts as its "fork agent", since it hands few variables to other hosts, and which the
// relay library starts under launchers that hand on them all.
#pragma once

#include "record/launch/environment.h"
#include "record/launch/launch.h"
#include "record/launch/ranks/placement.h"

// The relayed options, in hex, which no launcher or remote shell will split or expand.
#define RELAYED_VARIABLE "SONDE_RELAYED"

// Runs a command that is a launcher, as launch_run does. False, with nothing run, if the ranks cannot be
// relayed to.
bool relaying_run(const struct launch_options *options, char **command, struct launch_result *result,
                  int *status, struct error **err);

uint64_t relaying_new_launch_id(void);

// Leaves the options and the folder for the ranks that the relay library finds, once that is preloaded.
// Returns them, as they are relayed.
char *relaying_tell(struct environment *environment, const struct buffer *spelled, uint64_t launch_id,
                    const char *folder);

// Takes the launch's id out of relayed options, and gives the others, each followed by a NUL.
struct error *relaying_decode(const char *relayed, uint64_t *launch_id, struct buffer *words);

// Whether this process belongs to a world that MPI_Comm_spawn started.
bool relaying_is_spawned(void);

// For a sonde that was relayed to: makes the command and our environment what they would be without the
// relay.
void relaying_clear(char **command);

// For a sonde that was relayed to. If the command is no rank after all, it takes this process's place, and
// this returns only an error. For a rank, our environment is cleared of the relay and its place is filled in.
struct error *relaying_arrive(const struct launch_options *options, char **command, struct placement *place,
                              int *status);
