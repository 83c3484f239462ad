// build: gcc -O2 -g {src} -o {exe}
// Has children use 0.6 s of CPU time, and leaves them in the way that its argument names.
#include "../work.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    require(argc == 2, "usage: children waited|ignored|killed|orphaned");
    if (strcmp(argv[1], "ignored") == 0 || strcmp(argv[1], "killed") == 0)
        signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < 12; i++) {
        int alive[2];
        require(pipe(alive) == 0, "no pipe");
        if (fork() == 0) {
            if (strcmp(argv[1], "orphaned") != 0 || fork() == 0)
                hot_spot(0.05);
            if (strcmp(argv[1], "killed") == 0)
                raise(SIGKILL);
            _exit(0);
        }
        close(alive[1]);
        require(read(alive[0], &(char){0}, 1) == 0, "a child wrote");
        wait(NULL);
    }
}
