// build: gcc -O2 -g {src} -o {exe}
// Usage: container FOLDER COMMAND...   Runs a command in namespaces of its own, with FOLDER hidden unless it
// is "".
#define _GNU_SOURCE
#include "../work.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3 || unshare(CLONE_NEWNS | CLONE_NEWPID | (geteuid() ? CLONE_NEWUSER : 0)) < 0)
        return 77;
    require(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "cannot make the mounts private");
    require(!*argv[1] || mount("none", argv[1], "tmpfs", 0, NULL) == 0, "cannot hide the folder");
    if (fork() == 0)
        return execvp(argv[2], argv + 2);
    int status;
    wait(&status);
    return WEXITSTATUS(status);
}
