// build: cc -O1 -g {src} -o job libcuda.so.1 -ldl -pthread
// Gives the stand-in GPU known work. Each argument is a step. With LINKED it has CUPTI too.
#include "base/clock.h"
#include "hardware/nvidia/cupti.h"
#include "stand_in.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP static __attribute__((noinline)) void

STEP think(uint64_t time_ns)
{
    for (uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + time_ns; clock_ns(CLOCK_MONOTONIC) < end_ns;)
        continue;
}

STEP basics(void)
{
    for (int i = 0; i < 100; i++) {
        launch("_Z5scaleIfEvPT_", i == 50 ? 99 : 8, 0, i == 50 ? 101000 : 1000); // often
        if (i % 10 == 0)
            launch("_Z5scaleIfEvPT_", 8, 0, 2000); // seldom
    }
    launch("plain", 1, 0, 3000);
    copy_to_device(1000, false, 1000); // pageable
    copy_to_device(4000, true, 2000);  // pinned
    synchronize();
}

// Its lines are not the program's own, so that a launch belongs to the line far above it.
STEP branch(unsigned path, int depth);

STEP branches(void)
{
    for (unsigned i = 0; i < 4096; i++) {
        branch(i * 7919 % 1024, 10); // left
        branch(i * 271 % 1024, 10);  // right
    }
    synchronize();
}

STEP streams(void)
{
    for (uint32_t stream = 0; stream < 4; stream++)
        launch("wide", 1, stream, 200 * NS_PER_MS);
    synchronize(); // wait
}

STEP idle(void)
{
    for (int i = 0; i < 12; i++) {
        launch("steady", 1, 0, 30 * NS_PER_MS);
        synchronize(); // busy
        think(30 * NS_PER_MS);
    }
    launch("steady", 1, 0, 1);
    synchronize();
}

STEP eager(void)
{
    for (int i = 0; i < 3; i++)
        launch("long", 1, 0, 200 * NS_PER_MS); // held
    synchronize();
}

STEP many(void)
{
    for (int i = 0; i < 400000; i++)
        launch("tiny", 1, 0, 100);
    synchronize();
}

STEP unfinished(void)
{
    launch("endless", 1, 1, 1000 * NS_PER_S);
}

STEP forks(void)
{
    if (fork() == 0)
        exit(0);
    wait(NULL);
}

STEP second_device(void)
{
    use_device(1);
}

STEP rest(void)
{
    usleep(500000);
}

STEP die(void)
{
    raise(SIGKILL);
}

static void *vanish(void *unused)
{
    usleep(300000); // doomed
    syscall(SYS_exit, 0);
    return unused;
}

static void *linger(void *unused)
{
    usleep(1200000);
    raise(SIGKILL);
    return unused;
}

// As when a kill takes the threads at once, but for one that is left to tear the driver down.
STEP die_slowly(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, linger, NULL);
    pthread_create(&thread, NULL, vanish, NULL);
    usleep(100000);
    vanish(NULL);
}

// Another run of this program, while this one lives and is quiet.
STEP spawns(void)
{
    usleep(400000);
    if (fork() == 0)
        execl("/proc/self/exe", "job", "streams", NULL);
    wait(NULL);
}

STEP leave(void)
{
    _exit(0);
}

static size_t own_records;

static void give(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(*size = 1 << 16);
    *most_records = 0;
}

static void take(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled)
{
    (void)context, (void)stream, (void)size;
    own_records += filled / 216;
    free(buffer);
}

static void ignore(void *unused, uint32_t domain, uint32_t id, const void *data)
{
    (void)unused, (void)domain, (void)id, (void)data;
}

#ifdef LINKED
int cuptiSubscribe(void **, cupti_callback *, void *);
int cuptiActivityRegisterCallbacks(cupti_buffer_wanted *, cupti_buffer_filled *);
int cuptiActivityEnable(enum cupti_kind);
int cuptiActivityFlushAll(uint32_t);
#define CUPTI(name, ...) name(__VA_ARGS__)
#else
#define CUPTI(name, ...) ((int (*)())dlsym(dlopen("libcupti.so.13", RTLD_NOW), #name))(__VA_ARGS__)
#endif

STEP profile_itself(void)
{
    int error = CUPTI(cuptiSubscribe, &(void *){0}, ignore, NULL);
    CUPTI(cuptiActivityRegisterCallbacks, give, take);
    CUPTI(cuptiActivityEnable, CUPTI_KERNEL);
    for (int i = 0; i < 7; i++)
        launch("own", 1, 0, 1000);
    synchronize();
    CUPTI(cuptiActivityFlushAll, 1);
    printf("%d %zu\n", error, own_records);
}

int main(int count, char **words)
{
#define NAMED(step) \
    {               \
#step, step \
    }
    const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {NAMED(basics),     NAMED(branches),       NAMED(streams),       NAMED(idle),   NAMED(many),
                 NAMED(unfinished), NAMED(forks),          NAMED(second_device), NAMED(rest),   NAMED(die),
                 NAMED(leave),      NAMED(profile_itself), NAMED(die_slowly),    NAMED(spawns), NAMED(eager)};
    cuInit(0);
    use_device(0);
    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof steps / sizeof steps[0]; i++)
            if (strcmp(steps[i].name, words[word]) == 0)
                steps[i].run();
}

// One call, at one depth, from a thousand different stacks.
#line 1 "/usr/src/library.c"
STEP branch(unsigned path, int depth)
{
    static volatile int lefts, rights;
    if (!depth) {
        launch("branching", 1, 0, 10);
    } else if (path & 1) {
        branch(path >> 1, depth - 1);
        lefts++;
    } else {
        branch(path >> 1, depth - 1);
        rights++;
    }
}
