// A temporary working folder for a group of tests, and commands to fill it.
#pragma once

#include "core/alloc.h"
#include "unit.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch_folder[] = "/tmp/sonde-test-XXXXXX";

static inline void shell(const char *script)
{
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-ec", script, NULL);
        _exit(127);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status != 0)
        fail_msg("this failed: %s", script);
}

static inline int scratch_enter(__attribute__((unused)) void **state)
{
    return mkdtemp(scratch_folder) ? chdir(scratch_folder) : -1;
}

static inline int scratch_remove(__attribute__((unused)) void **state)
{
    AUTO(text_free) char *script = text_format("rm -r %s", scratch_folder);
    shell(script);
    return 0;
}
