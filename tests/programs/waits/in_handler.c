// build: gcc -O2 -g {src} -o {exe}
// Sleeps in a signal handler. On x86-64 that returns through code with no unwind tables, as the agent's does.
#define _GNU_SOURCE
#include "../work.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
__asm__(".text; nop; restore: mov $15, %rax; syscall");
void restore(void);
#endif

static void handle(int signo)
{
    require(usleep(400000) == 0 && signo == SIGUSR1, "the sleep was cut short");
}

int main(void)
{
    signal(SIGUSR1, handle);
#ifdef __x86_64__
    uintptr_t action[4]; // the kernel's: handler, flags, restorer and mask
    require(syscall(SYS_rt_sigaction, SIGUSR1, NULL, action, 8) == 0, "no action");
    action[2] = (uintptr_t)restore;
    require(syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8) == 0, "no restorer");
#endif
    require(raise(SIGUSR1) == 0, "no signal");
}
