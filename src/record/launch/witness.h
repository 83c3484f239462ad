// A signal to our whole process group, as from a terminal, `timeout` or a batch system, reaches the job by
// itself, and one to sonde alone must be passed on. Nothing in a signal tells which it is, so an idle process
// of the same group is asked whether it got one too.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; // 0 before it is started
    int socket;
};

void witness_start(struct witness *witness, pid_t job);
void witness_stop(struct witness *witness);

// False too if there is no witness.
bool witness_also_got(struct witness *witness, int signo);

// We are about to stop because the job has. Should the job alone be continued, the witness continues us.
void witness_watch_stop(struct witness *witness);
