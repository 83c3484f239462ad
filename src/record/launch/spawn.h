// Starts the job with everything as sonde inherited it, and starts sonde's own side processes.
#pragma once

#include "core/error.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

// What the supervisor changes about its own signals, and the job must not see.
struct inherited_signals {
    sigset_t mask;
    bool ignores_children;
};

// Blocks every signal, to be taken with sigwaitinfo.
void spawn_take_signals(struct inherited_signals *inherited);

// The path that a command's name stands for; empty if there is none.
char *spawn_find(const char *name);

// SIGKILL cannot be passed on, so a child that `parent` stands in for has the kernel send it one.
void spawn_die_with(pid_t parent);

// `found` is from spawn_find, and spares a second search; or null.
// On an error, `status` is what a shell would give: 127 if the command is not found, else 126.
struct error *spawn_job(const char *found, char **command, char **environment,
                        const struct inherited_signals *inherited, pid_t *pid, int *status);

// The command takes this process's place, so this returns only an error.
struct error *spawn_in_place(char **command, int *status);

// Forks a process that is joined to ours by a socket, and holds no other descriptor. It goes by `name`, so
// that `pkill sonde` does not take it for sonde. That overwrites its copy of our arguments. Returns as fork
// does, and gives each side its end.
pid_t spawn_aside(const char *name, int *socket);

// Forks a process like that which is nobody's child, in a session of its own and free of our binding to
// cores, with only the `kept` descriptors. It returns true there, and false in the caller.
bool spawn_detached(const char *name, const int *kept, size_t count);
