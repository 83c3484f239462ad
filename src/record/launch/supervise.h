// Stands in for the job towards whoever started sonde: passes signals on, stops when it does, and ends as it
// did.
#pragma once

#include "record/collect/protocol.h"
#include "record/launch/counters.h"

#include <sys/types.h>

// Whether a signal is one with which the user or a scheduler asks sonde to end.
bool signal_interrupts(int signo);

// Waits for the job, with every signal blocked, and fills in `outcome`.
// Meanwhile it sends the counts so far through the socket, unless `counters` is null.
// Returns the last signal that came and interrupts, which the job may have survived; or 0.
int supervise_job(pid_t job, struct run_counters *counters, int socket, struct outcome *outcome);

// In the child of a fork that is to supervise a job on its parent's behalf.
void supervise_on_behalf_of(pid_t parent);

// Dies of the signal that the job died of, or returns its exit status.
int supervise_end_like(int wait_status);
