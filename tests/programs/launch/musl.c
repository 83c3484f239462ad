// build: musl-gcc -o {exe} {src}
// Calls much of what the agent wraps, and starts a shell in each way.
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static volatile sig_atomic_t handled;

static void handle(int signo)
{
    handled += signo > 0;
}

static void *work(void *unused)
{
    raise(SIGURG);
    raise(SIGUSR1);
    return unused;
}

int main(void)
{
    static char room[1 << 16];
    int failures = sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    failures += sigaction(SIGURG, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    signal(SIGUSR1, handle);
    pthread_t thread;
    failures += pthread_create(&thread, NULL, work, NULL) + pthread_join(thread, NULL);

    sigset_t urgent;
    int signo = 0;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    failures += sigprocmask(SIG_BLOCK, &urgent, NULL) + raise(SIGURG) + sigwait(&urgent, &signo);
    struct rlimit limit;
    failures += getrlimit(RLIMIT_AS, &limit) + setrlimit(RLIMIT_AS, &limit) + fclose(fopen("/dev/null", "r"));

    failures += system("exit 0");
    failures += posix_spawnp(NULL, "true", NULL, NULL, (char *[]){"true", NULL}, environ);
    wait(NULL);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    printf("%d failures, %d handled, waited for %d\n", failures, handled, signo);
    fflush(stdout);
    return execlp("echo", "echo", "replaced", NULL);
}
