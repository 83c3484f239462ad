// Usage: neighbour ROLE   A rank that does a known amount of work, or one that is a danger to its figures.
// Ranks take turns by making files in the working folder.
#define _GNU_SOURCE
#include "../work.h"

#include <fcntl.h>
#include <signal.h>
#include <sonde.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { STEPS = 300 };

static void announce(const char *name)
{
    close(open(name, O_CREAT | O_WRONLY, 0600));
}

static bool has_happened(const char *name)
{
    return access(name, F_OK) == 0;
}

static void await(const char *name)
{
    while (!has_happened(name))
        usleep(2000);
}

static void enter_regions(const char *name, int count)
{
    for (int i = 0; i < count; i++) {
        sonde_begin_numbered(name, i);
        sonde_end_numbered(name, i);
    }
}

static void work(void)
{
    announce("waiting");
    await("go");
    enter_regions("step", STEPS);
    hot_spot(0.2);
}

// The child goes on counting after its rank has ended.
static void leave_child(void)
{
    if (fork() != 0) {
        await("haunting");
        usleep(150000);
        return;
    }
    for (int fd = 0; fd < 3; fd++)
        close(fd);
    enter_regions("ghost", STEPS);
    announce("haunting");
    for (int round = 0; round < 20000 && !has_happened("over"); round++) {
        enter_regions("ghost", STEPS);
        usleep(1000);
    }
}

// Asks for more of the channel than there is, for tallies and then for samples, and holds on to it.
static void flood(void)
{
    enter_regions("many", 20000);
    for (int i = 0; i < 100; i++) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            pause();
            _exit(0);
        }
    }
    hot_spot(0.05);
    announce("go");
    await("over");
}

static void scribble(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512] = "";
    while (!strstr(line, "/SYSV"))
        require(fgets(line, sizeof line, maps) != NULL, "there is no channel");
    memset((void *)strtoul(line, NULL, 16), 0x5a, 256 << 10);
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: neighbour ROLE");
    if (strcmp(argv[1], "works") == 0)
        work();
    else if (strcmp(argv[1], "leaves") == 0)
        leave_child();
    else if (strcmp(argv[1], "floods") == 0)
        flood();
    else
        scribble();
}
