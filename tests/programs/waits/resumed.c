// build: gcc -O2 -g -pthread {src} -o {exe}
// Is stopped and continued as each of its waits begins, so the kernel resumes them under another number.
#define _GNU_SOURCE
#include "../work.h"

#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void wait_in_turn(void)
{
    int ends[2];
    sem_t never;
    struct timespec until;
    require(pipe(ends) == 0 && sem_init(&never, 0, 0) == 0, "nothing to wait for");
    usleep(500000);                                                  // sleep
    poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 500); // poll
    clock_gettime(CLOCK_REALTIME, &until);
    long ns = until.tv_nsec + 500000000;
    sem_timedwait(&never, &(struct timespec){until.tv_sec + ns / 1000000000, ns % 1000000000}); // lock
}

int main(void)
{
    pid_t child = fork();
    if (child == 0) {
        wait_in_turn();
        return 0;
    }
    for (int i = 0; i < 3; i++) {
        usleep(i ? 500000 : 50000);
        kill(child, SIGSTOP);
        waitpid(child, NULL, WUNTRACED);
        kill(child, SIGCONT);
    }
    wait(NULL);
}
