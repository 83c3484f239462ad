// Runs a program from inside a job, which must not notice: it gets no SIGCHLD, its wait() cannot reap the
// program, its fork handlers do not run, and its memory is not copied, which would upset RDMA.
#pragma once

// Returns once the program has ended, or could not start. It inherits `fd`, the environment without
// LD_PRELOAD, and a mask that blocks every signal. One thread at a time may call this.
void unseen_child_run(char *const *command, int fd);
