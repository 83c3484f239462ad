#include "symbols/guard.h"

#include "base/compiler.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

static const int faults[] = {SIGBUS, SIGSEGV};
static struct sigaction earlier_actions[COUNT_OF(faults)];
static _Thread_local sigjmp_buf *volatile escape;

static void on_fault(int number, siginfo_t *info, __attribute__((unused)) void *context)
{
    bool was_sent = info->si_code <= 0;
    if (escape && !was_sent)
        siglongjmp(*escape, 1);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (faults[i] == number)
            sigaction(number, &earlier_actions[i], NULL);
    // A real fault comes again by itself.
    if (was_sent)
        (void)raise(number);
}

// The signals are never blocked, not even in the handler, so the jump needs no system call for the mask.
void guard_install(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct sigaction earlier;
        if (sigaction(faults[i], &action, &earlier) == 0 && earlier.sa_sigaction != on_fault)
            earlier_actions[i] = earlier;
        sigaddset(&set, faults[i]);
    }
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

bool guard_run(void (*read)(void *), void *context)
{
    sigjmp_buf here;
    if (sigsetjmp(here, 0)) {
        escape = NULL;
        return false;
    }
    escape = &here;
    read(context);
    escape = NULL;
    return true;
}
