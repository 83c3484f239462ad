// What the versions of posix_spawn and posix_spawnp share.
#pragma once

#include <spawn.h>
#include <stdbool.h>

#define SPAWN_PARAMETERS                                                     \
    pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]
#define SPAWN_ARGUMENTS pid, path, actions, attributes, arguments, environment

// `next` is the function that we hide.
int exec_spawn(void *next, bool searches, SPAWN_PARAMETERS);
