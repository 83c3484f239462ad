// build: gcc -O2 -g -pthread {src} -o {exe}
// Threads that each wait for about 0.6 s, in different ways. A comment names the kind of wait on its line.
#define _GNU_SOURCE
#include "../work.h"

#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2], socket_ends[2];
static volatile long sink;

static void *on_lock(void *unused)
{
    pthread_mutex_lock(&held); // lock
    return unused;
}

static void *on_pipe(void *unused)
{
    sink = read(pipe_ends[0], &(char){0}, 1); // pipe
    return unused;
}

static void *on_socket(void *size)
{
    char room[(long)size];
    sink = read(socket_ends[0], room, sizeof room); // network
    return NULL;
}

static void *on_either(void *unused)
{
    poll(&(struct pollfd){.fd = pipe_ends[0], .events = POLLIN}, 1, 600); // poll
    return unused;
}

static void *on_child(void *child)
{
    waitpid((pid_t)(long)child, NULL, 0); // child
    return NULL;
}

int main(void)
{
    pid_t child = fork();
    if (child == 0)
        execlp("sleep", "sleep", "0.6", (char *)NULL);
    require(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0, "no pipe");
    pthread_mutex_lock(&held);
    pthread_t threads[5];
    pthread_create(&threads[0], NULL, on_lock, NULL);
    pthread_create(&threads[1], NULL, on_pipe, NULL);
    pthread_create(&threads[2], NULL, on_socket, (void *)3000);
    pthread_create(&threads[3], NULL, on_either, NULL);
    pthread_create(&threads[4], NULL, on_child, (void *)(long)child);
    require(usleep(600000) == 0, "the sleep was cut short"); // sleep
    pthread_mutex_unlock(&held);
    close(pipe_ends[1]);
    close(socket_ends[1]);
    for (int i = 0; i < 5; i++)
        pthread_join(threads[i], NULL);
    hot_spot(0.15);
}
