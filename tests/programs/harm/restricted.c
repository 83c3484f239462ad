// build: gcc -O1 -g -pthread {src} -o {exe}
// Usage: restricted WAY   Works for a while in a state that takes away something that a sample needs.
// Its status is 77 if the kernel does not offer that state.
#define _GNU_SOURCE
#include "../work.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SET_DISPATCH = 59, SET_FS = 0x1002, GET_FS = 0x1003 };

static volatile char diverts;
static volatile sig_atomic_t handled;

static void offered(long result)
{
    if (result != 0)
        exit(77);
}

SEPARATE static void restricted_work(void)
{
    SPIN(60000000);
}

static void handle(int signo)
{
    diverts = 0;
    handled = signo;
}

static void handle_on_stack(int signo)
{
    sigaction(signo, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
}

static void without_clock(void)
{
    offered(prctl(PR_SET_TSC, PR_TSC_SIGSEGV));
    restricted_work();
    prctl(PR_SET_TSC, PR_TSC_ENABLE);
}

static void *divert_calls(void *unused)
{
    handled = 0;
    offered(syscall(SYS_prctl, SET_DISPATCH, 1, 0, 0, &diverts));
    diverts = 1;
    restricted_work();
    getppid();
    require(handled == SIGSYS, "the call was not diverted");
    return unused;
}

// In one thread, and then in another that was already being sampled.
static void with_calls_diverted(void)
{
    handle_on_stack(SIGSYS);
    pthread_t first;
    pthread_create(&first, NULL, divert_calls, NULL);
    pthread_join(first, NULL);
    divert_calls(NULL);
}

static void in_strict_mode(void)
{
    offered(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
    restricted_work();
    syscall(SYS_exit, write(1, "ok\n", 3) != 3);
}

static void under_a_filter_that_kills(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    offered(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){5, code}));
    restricted_work();
    exit(write(1, "ok\n", 3) != 3);
}

// Nothing near the new thread pointer can be read.
static void with_another_thread_pointer(void)
{
    enum { HOLE_BYTES = 1 << 20 };
    char *hole = mmap(NULL, HOLE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle_on_stack(SIGALRM);
    void *own;
    ualarm(5000, 5000);
#ifdef __x86_64__
    long result;
    syscall(SYS_arch_prctl, GET_FS, &own);
#define MOVE_TO(pointer)                                              \
    __asm__ volatile("syscall"                                        \
                     : "=a"(result)                                   \
                     : "a"(SYS_arch_prctl), "D"(SET_FS), "S"(pointer) \
                     : "rcx", "r11", "memory")
#else
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(own));
#define MOVE_TO(pointer) __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory")
#endif
    MOVE_TO(hole + HOLE_BYTES / 2);
    restricted_work();
    MOVE_TO(own);
    ualarm(0, 0);
    require(handled == SIGALRM, "the handler did not run");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"clock", without_clock},
                {"dispatch", with_calls_diverted},
                {"strict", in_strict_mode},
                {"filter", under_a_filter_that_kills},
                {"pointer", with_another_thread_pointer}};
    require(argc == 2, "usage: restricted WAY");
    hot_spot(0.05);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    puts("ok");
}
