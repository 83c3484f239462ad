// build: gcc -O2 -g {src} -o {exe}
// Holds memory in known ways.
#define _GNU_SOURCE
#include "../work.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char *hold(size_t mib, int sharing)
{
    char *memory =
        mmap(NULL, mib << 20, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    require(memory != MAP_FAILED, "no memory");
    return memory;
}

// The children stay until all are ready and a while longer.
static void with_children(int count, size_t own_mib, volatile char *inherited, size_t touched_mib, int writes)
{
    int ready[2], done[2];
    require(pipe(ready) == 0 && pipe(done) == 0, "no pipe");
    char byte = 0;
    for (int i = 0; i < count; i++) {
        if (fork() != 0)
            continue;
        close(done[1]);
        if (own_mib)
            hold(own_mib, MAP_PRIVATE);
        for (size_t at = 0; at < touched_mib << 20; at += 4096)
            byte = writes ? (inherited[at] = 1) : inherited[at];
        _exit(write(ready[1], &byte, 1) < 0 || read(done[0], &byte, 1) < 0);
    }
    for (int i = 0; i < count; i++)
        require(read(ready[0], &byte, 1) == 1, "a child failed");
    usleep(600000);
    close(done[1]);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: memory MODE");
    if (strcmp(argv[1], "apart") == 0)
        with_children(4, 200, NULL, 0, 0);
    if (strcmp(argv[1], "forked") == 0)
        with_children(8, 0, hold(500, MAP_PRIVATE), 0, 0);
    if (strcmp(argv[1], "shared") == 0)
        with_children(4, 0, hold(200, MAP_SHARED), 200, 0);
    if (strcmp(argv[1], "copied") == 0)
        with_children(3, 0, hold(100, MAP_PRIVATE), 100, 1);
    if (strcmp(argv[1], "aliased") == 0) {
        int fd = memfd_create("aliased", 0);
        require(ftruncate(fd, 200 << 20) == 0, "no memory");
        for (int i = 0; i < 4; i++)
            memset(mmap(NULL, 200 << 20, PROT_WRITE, MAP_SHARED, fd, 0), 1, 200 << 20);
        usleep(400000);
    }
    if (strcmp(argv[1], "last-moment") == 0) {
        usleep(300000);
        munmap(hold(40, MAP_PRIVATE), 40 << 20);
    }
}
