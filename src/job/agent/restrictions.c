// A thread can take away from itself what samples and probes need: system calls, or the CPU's clock. It would
// die at the next sample, and a handler cannot ask safely. So the C library's ways of making such a request
// are watched.
#include "job/agent/agent.h"
#include "job/agent/signals/signals.h"
#include "job/files/files.h"
#include "job/probe/lookup.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { CLOSE_RANGE = 436 };              // the system call, on every architecture, from Linux 5.9
enum { SET_SYSCALL_USER_DISPATCH = 59 }; // as in linux/prctl.h, from Linux 5.11

// For good, and in every thread: a filter can apply to all, and our other wrappers make system calls too. The
// other threads' timers go on, and the handler returns at once, until each makes such a request itself.
static void withdraw(void)
{
    if ((!agent.image && !this_thread) || agent.pid != SYSCALL(getpid))
        return;
    if (agent.image) {
        channel_note(&agent.channel, NOTE_CALLS_RESTRICTED, 0);
        files_stop();
        thread_seal();
        signals_restore_actions();
        agent.image = 0;
    }
    if (this_thread)
        trigger_stop(&this_thread->trigger);
    thread_leave();
}

// Strict mode turns the clock off too (seccomp_set_mode_strict in Linux's kernel/seccomp.c).
static void withdraw_from_clock(void)
{
    if (agent.pid && !agent.last_moment.ticks) {
        agent.last_moment.ns = agent_clock_ns(CLOCK_MONOTONIC);
        agent.last_moment.ticks = ticks_now();
    }
    withdraw();
}

// A filter with no program is refused: that is how a library asks whether the kernel has filters.
static void before_prctl(int option, long mode, long program)
{
    if ((option == PR_SET_TSC && mode == PR_TSC_SIGSEGV) ||
        (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT))
        withdraw_from_clock();
    else if ((option == SET_SYSCALL_USER_DISPATCH && mode) || (option == PR_SET_SECCOMP && program))
        withdraw();
}

static void before_seccomp(unsigned operation, unsigned flags, long program)
{
    if (operation == SECCOMP_SET_MODE_STRICT && !flags)
        withdraw_from_clock();
    else if (operation == SECCOMP_SET_MODE_FILTER && program)
        withdraw();
}

// Another library's IFUNC resolver can call us before the loader has relocated us. Then neither the next
// definition nor errno can be reached.
static bool is_relocated(void)
{
    static const volatile void *volatile self = &self;
    return self == &self;
}

static long without_errno(long result)
{
    return syscall_failed(result) ? -1 : result;
}

// Both are variadic in the C library, which takes every argument whether or not it was passed, as these do.
// They end in a tail call, so that the job's stacks look as they do without us.
EXPORT int watched_prctl(int option, long a, long b, long c, long d) __asm__("prctl");
EXPORT long watched_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");

int watched_prctl(int option, long a, long b, long c, long d)
{
    if (UNLIKELY(!is_relocated()))
        return (int)without_errno(SYSCALL(prctl, option, a, b, c, d));
    before_prctl(option, a, b);
    return NEXT(prctl)(option, a, b, c, d);
}

long watched_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (UNLIKELY(!is_relocated()))
        return without_errno(raw_syscall6(number, a, b, c, d, e, f));
    if (number == SYS_prctl)
        before_prctl((int)a, b, c);
    else if (number == SYS_seccomp)
        before_seccomp((unsigned)a, (unsigned)b, c);
    else if (number == SYS_close || number == CLOSE_RANGE)
        files_closed((unsigned)a, (unsigned)(number == SYS_close ? a : b));
    else if (number == SYS_rt_sigprocmask && d == sizeof(uint64_t))
        return mask_change_by_syscall((int)a, (const uint64_t *)b, (uint64_t *)c);
    return NEXT(syscall)(number, a, b, c, d, e, f);
}
