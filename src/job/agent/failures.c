#include "job/agent/failures.h"

#include "job/agent/agent.h"
#include "job/agent/thread.h"
#include "job/probe/lookup.h"

#include <stdlib.h>
#include <sys/wait.h>

static void tell(pid_t pid, int status)
{
    struct thread *thread = this_thread;
    if (pid <= 0 || !status || !(WIFEXITED(status) || WIFSIGNALED(status)) || !thread || !agent_is_on())
        return;
    struct failure_record *failure = thread_reserve(thread, RECORD_FAILURE, sizeof *failure);
    if (!failure)
        return;
    failure->pid = (uint32_t)pid;
    failure->status = (uint32_t)status;
    thread_commit(thread, &failure->record);
}

void failures_tell_exit(int code)
{
    tell((pid_t)agent.pid, W_EXITCODE(code & 0xff, 0));
}

static void at_exit(int code, __attribute__((unused)) void *argument)
{
    failures_tell_exit(code);
    thread_seal();
}

void failures_start(void)
{
    // The C library's own, since a sanitizer that wraps it has not started yet.
    const struct link_map *libc = lookup_definer(NULL, "gnu_get_libc_version");
    __typeof__(on_exit) *add_handler = libc ? lookup_from(libc, "on_exit") : NULL;
    if (add_handler)
        add_handler(at_exit, NULL);
}

// The caller's own place for the status is passed on, so that a bad one still gives EFAULT.
#define DEFINE_WAIT(name, parameters, arguments) \
    EXPORT pid_t name parameters                 \
    {                                            \
        int unwanted = 0;                        \
        status = status ?: &unwanted;            \
        pid_t child = NEXT(name) arguments;      \
        if (child > 0)                           \
            tell(child, *status);                \
        return child;                            \
    }
DEFINE_WAIT(wait, (int *status), (status))
DEFINE_WAIT(waitpid, (pid_t pid, int *status, int options), (pid, status, options))
DEFINE_WAIT(wait3, (int *status, int options, struct rusage *usage), (status, options, usage))
DEFINE_WAIT(wait4, (pid_t pid, int *status, int options, struct rusage *usage), (pid, status, options, usage))

EXPORT int waitid(idtype_t kind, id_t id, siginfo_t *child, int options)
{
    int result = NEXT(waitid)(kind, id, child, options);
    if (result == 0 && child && child->si_code == CLD_EXITED)
        tell(child->si_pid, W_EXITCODE(child->si_status, 0));
    else if (result == 0 && child && (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED))
        tell(child->si_pid, W_EXITCODE(0, child->si_status));
    return result;
}
