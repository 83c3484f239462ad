// build: gcc -O1 -g -pthread {src} -o {exe}
// crashes HOW [HANDLER] works for a while, and then crashes. It prints what it sees of its signals.
#include "../work.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile int zero;
static const char *how, *handling;

SEPARATE static int descend(int depth)
{
    volatile char room[256] = {0};
    return zero ? 0 : descend(depth + 1) + room[depth % 256];
}

static void *crash(void *nothing)
{
    if (strcmp(how, "store") == 0 || strcmp(how, "thread") == 0)
        *(volatile int *)nothing = 1; // store
    if (strcmp(how, "library") == 0)
        zero = atoi(nothing); // library
    if (strcmp(how, "abort") == 0)
        abort(); // abort
    if (strcmp(how, "overflow") == 0)
        zero = descend(0);
    return nothing;
}

static void handle(int signo)
{
    require(write(STDOUT_FILENO, "handled\n", 8) == 8, "cannot write");
    if (strcmp(handling, "exits") == 0)
        _exit(7);
    if (strcmp(handling, "resends") == 0) {
        signal(signo, SIG_DFL);
        raise(signo);
    }
}

static void show_action(int signo)
{
    struct sigaction action;
    sigaction(signo, NULL, &action);
    printf("%d %x %d\n", action.sa_handler == SIG_DFL, (unsigned)action.sa_flags,
           sigismember(&action.sa_mask, SIGINT));
}

int main(int argc, char **argv)
{
    how = argv[1];
    handling = argc > 2 ? argv[2] : "";
    show_action(SIGSEGV);
    printf("%d\n", signal(SIGBUS, SIG_IGN) == SIG_DFL && signal(SIGBUS, SIG_DFL) == SIG_IGN);
    show_action(SIGBUS);
    if (*handling) {
        int flags = strcmp(handling, "once") == 0 ? (int)SA_RESETHAND : 0;
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handle, .sa_flags = flags}, NULL);
    }
    fflush(stdout);
    hot_spot(0.05);
    pthread_t thread;
    if (strcmp(how, "thread") == 0 && pthread_create(&thread, NULL, crash, NULL) == 0)
        pthread_join(thread, NULL);
    crash(argv[argc]);
}
