// build: gcc -O1 -g {src} -o {exe}
// Usage: hidden_masks context|syscall|old|held   Blocks signals without sigprocmask, and lets them in only
// while it waits. Nobody sends it any.
#define _GNU_SOURCE
#include "../work.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static sigset_t all, none;
static int signal_fd = -1;

static void never_called(int signo)
{
    exit(signo);
}

// With the call's number loaded just before it, which not every C library does.
static long wait_for_signals(void)
{
    struct timespec moment = {.tv_nsec = 100000};
#ifdef __x86_64__
    long result;
    __asm__ volatile("mov %2, %%r10; mov $8, %%r8d; mov %1, %%eax; syscall"
                     : "=&a"(result)
                     : "i"(SYS_ppoll), "r"(&none), "D"(0L), "S"(0L), "d"(&moment)
                     : "rcx", "r8", "r10", "r11", "memory");
    return result;
#else
    return ppoll(NULL, 0, &moment, &none);
#endif
}

static void serve(void)
{
    sigset_t now;
    sigprocmask(SIG_BLOCK, NULL, &now);
    require(sigismember(&now, SIGURG), "SIGURG does not read as blocked");
    for (int turn = 0; turn < 10; turn++) {
        hot_spot(0.012);
        struct signalfd_siginfo info;
        require(read(signal_fd, &info, sizeof info) < 0, "a signal came");
        require(wait_for_signals() == 0, "ppoll was interrupted");
    }
}

static void serve_in_context(void)
{
    static char stack[1 << 18];
    static ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    callee.uc_link = &caller;
    callee.uc_sigmask = all;
    makecontext(&callee, serve, 0);
    swapcontext(&caller, &callee);
}

static void serve_after_syscall(void)
{
    uint64_t before, meanwhile;
    require(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, 8) < 0 && errno == EFAULT, "a bad set was taken");
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, 8);
    serve();
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, &meanwhile, 8);
    require(meanwhile >> (SIGURG - 1) & 1, "SIGURG is not in the old mask");
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: hidden_masks WAY");
    sigfillset(&all);
    signal(SIGTERM, never_called);
    if (strcmp(argv[1], "held") != 0)
        signal_fd = signalfd(-1, &all, SFD_NONBLOCK);
    if (strcmp(argv[1], "held") == 0) {
        sighold(SIGURG);
        serve();
        sigrelse(SIGURG);
    } else if (strcmp(argv[1], "old") == 0) {
        int before = sigblock(-1);
        serve();
        require(sigsetmask(before) >> (SIGURG - 1) & 1, "SIGURG is not in the old mask");
    } else {
        strcmp(argv[1], "context") == 0 ? serve_in_context() : serve_after_syscall();
    }
    sigset_t now;
    sigprocmask(SIG_BLOCK, NULL, &now);
    require(!sigismember(&now, SIGURG), "SIGURG is still blocked");
    puts("ok");
}
