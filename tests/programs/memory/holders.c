// build: cc -O1 -g -fno-builtin -pthread {src} -o {exe}
// Each case holds known amounts of memory on marked lines.
#define _GNU_SOURCE
#include "../work.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static char grid[64 * MIB], unused_grid[256 * MIB];
static void *volatile kept;

// Long enough for the collector to have weighed the job, however busy the machine is.
static void hold(void)
{
    usleep(600000);
}

SEPARATE static void *fill(void *memory, size_t size)
{
    require(memory && memory != MAP_FAILED, "no memory");
    return kept = memset(memory, 1, size); // touch
}

static void *map(size_t size, int flags, int fd)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0); // mapping
}

static void *work_on_own_stack(void *unused)
{
    char local[24 * MIB];
    fill(local, sizeof local);
    fill(malloc(20 * MIB), 20 * MIB); // thread
    hold();
    return unused;
}

static void every_kind(void)
{
    free(fill(malloc(60 * MIB), 60 * MIB)); // freed
    kept = malloc(2048 * MIB);              // untouched
    fill(malloc(160 * MIB), 40 * MIB);      // quarter
    char *zeros = calloc(200, MIB);         // only read
    for (size_t i = 0; i < 200 * MIB; i += 4096)
        require(!zeros[i], "not zero");
    for (size_t i = 0; i < 500000; i++) {
        fill(malloc(56), 56);   // small
        fill(malloc(120), 120); // twice as large
    }
    char *grown = fill(malloc(MIB), MIB);
    fill(realloc(grown, 30 * MIB), 30 * MIB);    // grown
    fill(aligned_alloc(64, 24 * MIB), 24 * MIB); // aligned
    char *mapped = fill(map(48 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1), 48 * MIB);
    munmap(mapped, 16 * MIB);
    fill(map(28 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1), 28 * MIB);
    int fd = open("data", O_RDWR | O_CREAT, 0600);
    require(ftruncate(fd, 64 * MIB) == 0, "no file");
    fill(map(36 * MIB, MAP_SHARED, fd), 36 * MIB);
    fill(grid, sizeof grid);
    kept = unused_grid;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 * MIB);
    pthread_t thread;
    pthread_create(&thread, &attributes, work_on_own_stack, NULL);
    pthread_join(thread, NULL);
}

static void plain(void)
{
    fill(malloc(100 * MIB), 100 * MIB); // plain
    for (size_t i = 0; i < 50 * MIB / 1024; i++)
        fill(malloc(1008), 1008); // pieces
    hold();
}

// Holes between blocks that live cannot go back to the kernel.
static void holes(void)
{
    enum { COUNT = 3200 };
    static void *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = fill(malloc(32768), 32768);
        kept = malloc(8);
    }
    for (size_t i = 0; i < COUNT; i++)
        free(blocks[i]);
    fill(malloc(50 * MIB), 50 * MIB); // after holes
    hold();
}

static void *leave_holes(void *unused)
{
    holes();
    return unused;
}

static void holes_in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, leave_holes, NULL);
    pthread_join(thread, NULL);
}

static void forks(void)
{
    fill(malloc(100 * MIB), 100 * MIB); // parent
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            fill(malloc(20 * MIB), 20 * MIB); // child
            hold();
            hold();
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
}

static void spike(void)
{
    fill(malloc(40 * MIB), 40 * MIB); // base
    hold();
    free(fill(malloc(80 * MIB), 80 * MIB)); // spike
    usleep(100000);
}

static void reserve(void)
{
    char *arena = map(4096 * MIB, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    hot_spot(0.05);
    fill(arena, 160 * MIB);
    hot_spot(0.2);
    hold();
}

// Far more calls than can be walked, beside a line that keeps its blocks.
static void churn(void)
{
    for (size_t i = 0; i < 1000; i++) {
        for (size_t k = 0; k < 2000; k++)
            free(kept = malloc(100000));
        fill(malloc(100000), 100000); // among churn
    }
    hold();
}

static void leak(void)
{
    fill(malloc(100 * MIB), 100 * MIB); // steady
    double start = seconds_on(CLOCK_MONOTONIC);
    for (int step = 0; step < 100; step++) {
        fill(malloc(MIB), MIB); // leak
        while (seconds_on(CLOCK_MONOTONIC) < start + step * 0.025)
            usleep(2000);
    }
    raise(SIGKILL);
}

static void until_killed(void)
{
    fill(malloc(100 * MIB), 100 * MIB); // culprit
    for (int step = 0; step < 200; step++) {
        fill(malloc(2 * MIB), 2 * MIB); // last straw
        usleep(30000);
    }
}

// Garbage piles up on one line and is collected twice, while another keeps what it takes.
static void garbage(void)
{
    void *pile[12];
    for (int step = 0; step < 36; step++) {
        for (int i = 0; step && step % 12 == 0 && i < 12; i++)
            munmap(pile[i], 6 * MIB);
        pile[step % 12] = fill(map(6 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1), 6 * MIB);
        fill(malloc(3 * MIB), 3 * MIB); // beside garbage
        usleep(50000);
    }
    raise(SIGKILL);
}

static void refused(void)
{
    fill(malloc(40 * MIB), 40 * MIB);
    exit(malloc(900 * MIB) ? 0 : 1); // refused
}

static void in_memfd(void)
{
    static const char block[1 << 16] = {1};
    int fd = memfd_create("scratch", 0);
    for (size_t done = 0; done < 120 * MIB; done += sizeof block)
        require(write(fd, block, sizeof block) > 0, "cannot write");
    hold();
    fill(map(60 * MIB, MAP_SHARED, fd), 60 * MIB);
    hold();
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"every_kind", every_kind}, {"plain", plain},       {"holes", holes},
                 {"forks", forks},           {"spike", spike},       {"reserve", reserve},
                 {"churn", churn},           {"leak", leak},         {"until_killed", until_killed},
                 {"refused", refused},       {"in_memfd", in_memfd}, {"holes_in_thread", holes_in_thread},
                 {"garbage", garbage}};
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(arguments[1], cases[i].name) == 0)
            cases[i].run();
}
