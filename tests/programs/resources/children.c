// build: gcc -O2 -g {src} -o {exe}
// Has children use 0.6 s of CPU time, touch 48 MiB and write it, and leaves them in the way that its argument
// names.
#include "../work.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(void)
{
    enum { BYTES = 4 << 20 };
    char *memory = mmap(NULL, BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    require(write(open("/dev/null", O_WRONLY), memory, BYTES) == BYTES, "cannot write");
    hot_spot(0.05 - seconds_on(CLOCK_THREAD_CPUTIME_ID));
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: children waited|ignored|killed|orphaned|zombies|waited-late");
    if (strcmp(argv[1], "ignored") == 0 || strcmp(argv[1], "killed") == 0)
        signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (int i = 0; i < 12; i++) {
        int alive[2];
        require(pipe(alive) == 0, "no pipe");
        if (fork() == 0) {
            if (strcmp(argv[1], "orphaned") != 0 || fork() == 0)
                work();
            if (strcmp(argv[1], "killed") == 0)
                raise(SIGKILL);
            _exit(0);
        }
        close(alive[1]);
        require(read(alive[0], &(char){0}, 1) == 0, "a child wrote");
        if (strcmp(argv[1], "zombies") != 0 && strcmp(argv[1], "waited-late") != 0)
            wait(NULL);
    }
    while (strcmp(argv[1], "waited-late") == 0 && wait(NULL) > 0)
        continue;
}
