// build: gcc -O1 -g -D_GNU_SOURCE {src} -o {exe}
// Unmaps a page, computes on a core that it shares with a child, and says ok if the page is still free.
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pid_t child = fork();
    void *gap = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(gap, 1);
    while (clock() < CLOCKS_PER_SEC / 3)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    if (child == 0)
        return 0;
    unsigned char is_resident;
    puts(mincore(gap, 1, &is_resident) < 0 ? "ok" : "filled");
    return wait(NULL) != child;
}
