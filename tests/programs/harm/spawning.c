// build: gcc -O2 -g {src} -o {exe}
// Starts children in each of the ways that skip fork's handlers.
#define _GNU_SOURCE
#include "../work.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void expect_status(pid_t child, int expected)
{
    int status;
    require(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == expected, "a child ended wrongly");
}

int main(void)
{
    for (int round = 0; round < 15; round++) {
        pid_t child = vfork();
        if (child == 0) {
            execl("/no/such/program", "none", (char *)NULL);
            if (errno == ENOENT && round % 2)
                execlp("sh", "sh", "-c", "exit 3", (char *)NULL);
            _exit(3);
        }
        expect_status(child, 3);

        child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0)
            execle("/bin/sh", "sh", "-c", "exit $CODE", (char *)NULL, (char *[]){"CODE=4", NULL});
        expect_status(child, 4);

        require(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", "exit 5", NULL}, environ) == 0,
                "posix_spawnp failed");
        expect_status(child, 5);
        require(WEXITSTATUS(system("exit 6")) == 6, "system gave the wrong status");

        char word[8] = "";
        FILE *output = popen("echo word", "r");
        require(fgets(word, sizeof word, output) && strcmp(word, "word\n") == 0 && pclose(output) == 0,
                "popen failed");
        hot_spot(0.01);
    }
    puts("ok");
}
