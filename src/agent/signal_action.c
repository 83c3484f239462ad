// Our handler, and the job's view of the handlers.
#include "agent/agent.h"
#include "agent/lookup.h"
#include "agent/machine_signal.h"
#include "agent/sample.h"
#include "agent/signals.h"

// What the job believes.
static struct {
    struct sigaction action;         // for our signal
    _Atomic uint64_t reversed_masks; // signals whose handler's mask has our bit the other way round
} job;

static bool is_handler(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

// Faults are raised by an instruction, and never make a system call fail.
static bool job_handles_signals(void)
{
    const uint64_t faults = SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |
                            SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) |
                            SIGNAL_BIT(SIGABRT);
    for (int signo = 1; signo < NSIG; signo++) {
        sighandler_t action[4] = {0}; // the kernel's struct starts with the handler
        bool is_the_librarys = signo >= __SIGRTMIN && signo < __SIGRTMIN + 2;
        if (signo != SAMPLE_SIGNAL && !is_the_librarys && !(faults & SIGNAL_BIT(signo)))
            SYSCALL(rt_sigaction, signo, NULL, action, sizeof(uint64_t));
        if (is_handler(action[0]))
            return true;
    }
    return is_handler(job.action.sa_handler);
}

// A job with no handlers never sees EINTR, so it need not expect it. One with handlers may be owed this one.
static void hide_interruption(ucontext_t *context)
{
    if (machine_call_was_interrupted(context) && !job_handles_signals())
        machine_restart_call(context, SYSCALL(gettid));
}

static void pass_to_job(int signo, siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = job.action;
    if (mask_defer_signal(info, context) || !is_handler(action.sa_handler)) {
        hide_interruption(context);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        job.action.sa_handler = SIG_DFL;
    uint64_t mask = context->uc_sigmask.__val[0] | action.sa_mask.__val[0] |
                    (action.sa_flags & SA_NODEFER ? 0 : SIGNAL_BIT(signo));
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    action.sa_sigaction(signo, info, context);
}

static void on_signal(int signo, siginfo_t *info, void *context)
{
    if (UNLIKELY(!trigger_sent(info))) {
        pass_to_job(signo, info, context);
        return;
    }
    sample_take(info, context);
    if (UNLIKELY(agent.settings.timers_intrude))
        hide_interruption(context);
}

void signals_start(void)
{
    sighandler_t inherited[4] = {0};
    SYSCALL(rt_sigaction, SAMPLE_SIGNAL, NULL, inherited, sizeof(uint64_t));
    job.action.sa_handler = inherited[0];
    machine_install_handler(SAMPLE_SIGNAL, on_signal);
}

static int exchange_our_action(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction before = job.action;
    if (action && agent_is_on())
        job.action = *action;
    if (old)
        *old = before;
    return 0;
}

// Handlers are sampled like any other code, whatever their mask. But one on the job's alternate stack is
// not, since that may have no room for a second signal.
EXPORT int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    if (!agent.image || signo < 1 || signo >= NSIG)
        return NEXT(sigaction)(signo, action, old);
    if (signo == SAMPLE_SIGNAL)
        return exchange_our_action(action, old);

    struct sigaction adjusted;
    bool was_reversed = job.reversed_masks & SIGNAL_BIT(signo), is_reversed = false;
    if (action && is_handler(action->sa_handler)) {
        adjusted = *action;
        set_our_signal(&adjusted.sa_mask, action->sa_flags & SA_ONSTACK);
        is_reversed = has_our_signal(&adjusted.sa_mask) != has_our_signal(&action->sa_mask);
        action = &adjusted;
    }
    int result = NEXT(sigaction)(signo, action, old);
    if (result == 0 && old && was_reversed)
        set_our_signal(&old->sa_mask, !has_our_signal(&old->sa_mask));
    if (result == 0 && action && is_reversed != was_reversed && agent_is_on())
        job.reversed_masks ^= SIGNAL_BIT(signo);
    return result;
}

typedef sighandler_t handler_setter(int signo, sighandler_t handler);

static sighandler_t set_handler(handler_setter *next, int signo, sighandler_t handler, int flags)
{
    if (agent.image && signo == SAMPLE_SIGNAL && handler != SIG_ERR) {
        struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
        exchange_our_action(&action, &old);
        return old.sa_handler;
    }
    sighandler_t old = next(signo, handler);
    if (old != SIG_ERR && job.reversed_masks & SIGNAL_BIT(signo) && agent_is_on())
        job.reversed_masks &= ~SIGNAL_BIT(signo);
    return old;
}

EXPORT sighandler_t signal(int signo, sighandler_t handler)
{
    return set_handler(NEXT(signal), signo, handler, SA_RESTART);
}

// What `signal` means to a program that is compiled as strict ISO C.
EXPORT sighandler_t __sysv_signal(int signo, sighandler_t handler)
{
    return set_handler(NEXT(__sysv_signal), signo, handler, (int)SA_RESETHAND | SA_NODEFER);
}

// The C library's older calls go to the kernel without passing through those above.

EXPORT sighandler_t bsd_signal(int signo, sighandler_t handler)
    __attribute__((alias("signal"), nothrow, leaf));
EXPORT sighandler_t ssignal(int signo, sighandler_t handler) __attribute__((alias("signal")));
EXPORT sighandler_t sysv_signal(int signo, sighandler_t handler) __attribute__((alias("__sysv_signal")));

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

EXPORT int sigignore(int signo)
{
    return sigaction(signo, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

EXPORT sighandler_t sigset(int signo, sighandler_t handler)
{
    if (!agent.image || signo != SAMPLE_SIGNAL)
        return set_handler(NEXT(sigset), signo, handler, 0);
    struct sigaction old;
    exchange_our_action(handler == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = handler}, &old);
    sigset_t ours = {{SIGNAL_BIT(SAMPLE_SIGNAL)}}, before = {0};
    sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &ours, &before);
    return has_our_signal(&before) ? SIG_HOLD : old.sa_handler;
}
