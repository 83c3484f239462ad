// Each case uses regions in one way, well or badly. Usage: cases CASE
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, noclone))

static double now_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double seconds)
{
    for (double end = now_s(CLOCK_THREAD_CPUTIME_ID) + seconds; now_s(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

static KEEP void work_inside(void)
{
    spin(0.1);
}

static KEEP void work_outside(void)
{
    spin(0.11);
}

static KEEP void touch_pages(size_t count)
{
    size_t page = (size_t)getpagesize();
    volatile char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * page] = 1; // the line that faults
    munmap((void *)pages, count * page);
}

static void in_region(const char *name, size_t pages)
{
    sonde_begin(name);
    touch_pages(pages);
    sonde_end(name);
}

// To the allowed core with that index.
static void move_to(int index)
{
    static cpu_set_t allowed;
    if (!CPU_COUNT(&allowed))
        sched_getaffinity(0, sizeof allowed, &allowed);
    cpu_set_t one = {0};
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed) && index-- == 0)
            CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
}

// Prints the least and the most that "outer" can have taken.
static void nested(void)
{
    work_outside();
    double before_s = now_s(CLOCK_MONOTONIC);
    sonde_begin("outer");
    double begun_s = now_s(CLOCK_MONOTONIC);
    for (int i = 0; i < 3; i++) {
        sonde_begin("inner");
        usleep(20000 * (i + 1));
        sonde_end("inner");
    }
    work_inside();
    sonde_begin("nap");
    usleep(300000);
    sonde_end("nap");
    double ending_s = now_s(CLOCK_MONOTONIC);
    sonde_end("outer");
    printf("%.9f %.9f\n", ending_s - begun_s, now_s(CLOCK_MONOTONIC) - before_s);
}

static void descend(int depth)
{
    const char *name = depth % 2 ? "odd" : "even";
    sonde_begin(name);
    if (depth > 1)
        descend(depth - 1);
    else
        usleep(30000);
    sonde_end(name);
}

static void recursion(void)
{
    descend(1000);
}

// Each line of the input begins or ends a region, through one buffer.
static void scripted(void)
{
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = 0;
        errno = EDOM;
        (*line == '+' ? sonde_begin : sonde_end)(line + 1);
        if (errno != EDOM)
            abort();
    }
}

static void numbered(void)
{
    for (long i = 0; i < 30; i++) {
        sonde_begin_numbered("kernel", i % 3 - 1);
        sonde_end_numbered("kernel", i % 3 - 1);
    }
    sonde_begin("kernel 1");
    sonde_end_numbered("kernel", 1);
    sonde_begin_numbered("kernel", 1);
    sonde_end_numbered("other", 1);
    sonde_end("kernel 1");
}

static void team(void)
{
    sonde_begin("step");
    sonde_begin_team("loop");
#pragma omp parallel
    in_region("chunk", 500);
    sonde_end_team("loop");
    sonde_end("step");
}

static void *short_thread(void *name)
{
    sonde_begin("task");
    if (name)
        sonde_end(name);
    return NULL;
}

static void many_threads(void)
{
    for (int i = 0; i <= 3000; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, short_thread, i ? "task" : NULL);
        pthread_join(thread, NULL);
    }
}

static void forked(void)
{
    sonde_begin("parent");
    in_region("before", 10);
    pid_t child = fork();
    if (child == 0)
        in_region("child", 700);
    waitpid(child, NULL, 0);
    sonde_end("parent");
}

static void null_names(void)
{
    sonde_begin(NULL);
    sonde_end(NULL);
    sonde_begin_numbered(NULL, 4);
    sonde_end_numbered(NULL, 4);
}

static void long_names(void)
{
    static char name[1 << 20];
    for (int i = 0; i < 4; i++) {
        memset(name, 'x', sizeof name - 1);
        name[500000] = 'a' + i % 2;
        sonde_begin(name);
        sonde_end(name);
    }
}

static void million_names(void)
{
    in_region("known", 1);
    for (long i = 0; i < 1000000; i++) {
        sonde_begin_numbered("name", i);
        sonde_end_numbered("name", i);
    }
    in_region("known", 1);
}

static void too_deep(void)
{
    for (int i = 0; i < 100000; i++)
        sonde_begin("deep");
    for (int i = 0; i < 100000; i++)
        sonde_end("deep");
    in_region("after", 1);
}

static void killed(void)
{
    sonde_begin("outer");
    in_region("done", 1);
    sonde_begin("doomed");
    usleep(100000);
    raise(SIGKILL);
}

static void two_cores(void)
{
    move_to(0);
    in_region("touch", 3000);
    work_inside();
    move_to(1);
    in_region("touch", 5000);
    work_inside();
    sonde_begin("move");
    touch_pages(1000);
    move_to(0);
    touch_pages(1000);
    sonde_end("move");
}

static void one_core(void)
{
    move_to(0);
    in_region("touch", 10000);
    work_inside();
}

// Every descriptor becomes the program's own file, which nobody else may read or close.
static void takes_descriptors(void)
{
    in_region("before", 100);
    sonde_begin("across");
    int fd = open("/proc/self/exe", O_RDONLY), count = 0, taken[64];
    for (int other = 3; other < 4096 && count < 64; other++)
        if (other != fd && fcntl(other, F_GETFD) >= 0)
            taken[count++] = dup2(fd, other);
    sonde_end("across");
    in_region("after", 200);
    for (int i = 0; i < count; i++)
        if (lseek(taken[i], 0, SEEK_CUR) != 0)
            abort();
    printf("%d\n", count);
}

static void show(int status, double value)
{
    char message[SONDE_MESSAGE_BYTES];
    sonde_last_error(message);
    printf("%d|%g|%s\n", status, value, message);
}

static void by_itself(void)
{
    in_region("unrecorded", 1);
    show(sonde_start("page-fault"), 0);
    show(sonde_start("os"), 0);
    show(sonde_start("os"), 0);
    in_region("touch", 400);
    const char *questions[][2] = {
        {"touch", "calls"}, {"touch", "faults"}, {"touch", "ipc"}, {"unrecorded", "calls"}};
    for (int i = 0; i < 4; i++) {
        double value;
        int status = sonde_read(questions[i][0], questions[i][1], &value);
        show(status, value);
    }
    show(sonde_write("table.tsv"), 0);
    show(sonde_write("missing/table.tsv"), 0);
    show(sonde_print(), 0);
}

#define CASE(name)  \
    {               \
#name, name \
    }

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(nested),       CASE(recursion), CASE(scripted),   CASE(numbered),   CASE(team),
        CASE(many_threads), CASE(forked),    CASE(null_names), CASE(long_names), CASE(million_names),
        CASE(too_deep),     CASE(killed),    CASE(two_cores),  CASE(one_core),   CASE(takes_descriptors),
        CASE(by_itself)};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    return 2;
}
