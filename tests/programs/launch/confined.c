// build: gcc -O2 -g {src} -o {exe}
// Usage: confined CALL[,CALL...] COMMAND...   Runs a command with some system calls refused, as a container
// does.
#define _GNU_SOURCE
#include "../work.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// With no error, the call kills.
static void refuse(unsigned number, unsigned error)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, error ? SECCOMP_RET_ERRNO | error : SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}) == 0, "no seccomp");
}

int main(int argc, char **argv)
{
    require(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "usage: confined CALLS COMMAND...");
    if (strstr(argv[1], "perf_event_open"))
        refuse(SYS_perf_event_open, strstr(argv[1], "fatal") ? 0 : EPERM);
    if (strstr(argv[1], "process_vm_readv"))
        refuse(SYS_process_vm_readv, EPERM);
    if (strstr(argv[1], "shmget"))
        refuse(SYS_shmget, ENOSPC);
    if (strstr(argv[1], "timer_create"))
        refuse(SYS_timer_create, EAGAIN);
    execvp(argv[2], argv + 2);
    return 127;
}
