#include "base/clock.h"
#include "record/timing/timing.h"
#include "record/timing/watch.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct error *timing_run(char **command, const char *format, struct timing *timing)
{
    *timing = (struct timing){command, .watched = {NAN, NAN, NAN}};
    // With SIGCHLD ignored, there would be no status to wait for.
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    // After a vfork, the kernel would count our own memory in the command's peak.
    pid_t job = fork();
    if (job < 0)
        return error_from_errno("cannot fork");
    if (job == 0) {
        (void)signal(SIGCHLD, on_child);
        execvp(command[0], command);
        int cause = errno;
        (void)fprintf(stderr, "sonde: cannot run %s: %s\n", command[0], strerror(cause));
        _exit(cause == ENOENT ? 127 : 126);
    }
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGQUIT, SIG_IGN);
    uint64_t end_ns = strstr(format, "%{") ? watch_job(job, strstr(format, "%{gpu_"), &timing->watched) : 0;
    if (wait4(job, &timing->wait_status, 0, &timing->usage) < 0)
        return error_from_errno("cannot wait for %s", command[0]);
    timing->wall_us = since(start_ns, end_ns ? end_ns : clock_ns(CLOCK_MONOTONIC)) / NS_PER_US;
    timing->watched.memory_kib = fmax(timing->watched.memory_kib, (double)timing->usage.ru_maxrss);
    return NULL;
}
