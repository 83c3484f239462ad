#include "record/symbols/guard.h"

#include "base/compiler.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

struct attempt {
    sigjmp_buf escape;
    bool (*mend)(void *, const void *);
    void *context;
};

static const int faults[] = {SIGBUS, SIGSEGV};
static struct sigaction earlier_actions[COUNT_OF(faults)];
static _Thread_local struct attempt *volatile current;
static _Thread_local bool is_installed;

static void on_fault(int number, siginfo_t *info, __attribute__((unused)) void *context)
{
    bool was_sent = info->si_code <= 0;
    if (current && !was_sent) {
        if (number == SIGSEGV && current->mend && current->mend(current->context, info->si_addr))
            return;
        siglongjmp(current->escape, 1);
    }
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
    is_installed = true;
}

bool guard_run(void (*read)(void *), bool (*mend)(void *, const void *), void *context)
{
    if (!is_installed)
        guard_install();
    struct attempt attempt = {.mend = mend, .context = context};
    if (sigsetjmp(attempt.escape, 0)) {
        current = NULL;
        return false;
    }
    current = &attempt;
    read(context);
    current = NULL;
    return true;
}
