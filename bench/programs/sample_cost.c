// What one sample costs a busy thread, under any signal-driven profiler: PROFILER ./sample_cost [ROUNDS]
// Build: gcc -O2 -g sample_cost.c -o sample_cost (x86-64)
//
// Whole-run timings cannot resolve 0.2% on a shared machine. This spins on the clock and adds up the
// gaps, in 40 ms windows that alternate between quiet and sampled, so the machine's noise cancels.
// The same rounds measure an empty handler on the tick (the floor) and a perf event (the peer).
// Time that the profiler spends in other processes is not seen here: measure that separately.
#define _GNU_SOURCE
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

enum { PROFILER, FLOOR, PERF, SAMPLERS };
enum { MAX_ROUNDS = 1000, FLOOR_SIGNAL = SIGUSR1 };

static double cycles_per_s;
static timer_t floor_timer;
static int perf_fd;
static struct perf_event_mmap_page *perf_page;
static double extra[SAMPLERS][MAX_ROUNDS];

// The bare instruction gets past a profiler that keeps its signal unblocked, even if that wraps syscall().
static void block_signals(uint64_t mask)
{
    long number = SYS_rt_sigprocmask;
    register long mask_bytes __asm__("r10") = sizeof mask;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(SIG_SETMASK), "S"(&mask), "d"(0), "r"(mask_bytes)
                     : "rcx", "r11", "memory");
}

static void do_nothing(int signo)
{
    (void)signo;
}

static void set_sampler(int sampler, int on)
{
    if (sampler == PROFILER) {
        block_signals(on ? 0 : ~0ULL);
    } else if (sampler == FLOOR) {
        struct itimerspec period = {{0, on * 100000}, {0, on * 100000}};
        timer_settime(floor_timer, 0, &period, NULL);
        block_signals(on ? ~(1ULL << (FLOOR_SIGNAL - 1)) : ~0ULL);
    } else {
        ioctl(perf_fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        perf_page->data_tail = perf_page->data_head;
    }
}

// Gaps over 300 us are the thread losing its core, not a sample.
static double stolen_percent(void)
{
    const uint64_t length = 0.04 * cycles_per_s, least = 4e-7 * cycles_per_s, most = 3e-4 * cycles_per_s;
    uint64_t last = __rdtsc(), end = last + length, stolen = 0;
    while (last < end) {
        uint64_t now = __rdtsc();
        if (now - last > least && now - last < most)
            stolen += now - last;
        last = now;
    }
    return 100.0 * stolen / length;
}

__attribute__((noipa)) static int measure(int rounds)
{
    block_signals(~0ULL);
    double before = stolen_percent();
    for (int round = 0; round < rounds; round++) {
        for (int sampler = 0; sampler < SAMPLERS; sampler++) {
            set_sampler(sampler, 1);
            double during = stolen_percent();
            set_sampler(sampler, 0);
            double after = stolen_percent();
            extra[sampler][round] = during - (before + after) / 2;
            before = after;
        }
    }
    block_signals(0);
    return 0;
}

// Thirty distinct callers: one recursive function would flatter any cache of unwind rules.
#define CALLER(name, callee)                           \
    __attribute__((noipa)) static int name(int rounds) \
    {                                                  \
        volatile char frame[200] = {0};                \
        return callee(rounds) + frame[0];              \
    }
// clang-format off
#define FIVE_CALLERS(name, callee) \
    CALLER(name##1, callee)        \
    CALLER(name##2, name##1)       \
    CALLER(name##3, name##2)       \
    CALLER(name##4, name##3)       \
    CALLER(name, name##4)
FIVE_CALLERS(a, measure)
FIVE_CALLERS(b, a)
FIVE_CALLERS(c, b)
FIVE_CALLERS(d, c)
FIVE_CALLERS(e, d)
FIVE_CALLERS(deep_stack, e)
// clang-format on

static int open_samplers(void)
{
    signal(FLOOR_SIGNAL, do_nothing);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = FLOOR_SIGNAL};
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &floor_timer) < 0)
        return -1;
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = tick.tv_nsec,
                                   .disabled = 1,
                                   .exclude_kernel = 1,
                                   .sample_type =
                                       PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                   .sample_regs_user = 0x1ff,
                                   .sample_stack_user = 8192};
    perf_fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    perf_page = mmap(NULL, 129 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, perf_fd, 0);
    return perf_page == MAP_FAILED ? -1 : 0;
}

static double now_s(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 150;
    if (rounds < 1 || rounds > MAX_ROUNDS || open_samplers() < 0) {
        fprintf(stderr, "needs 1 to %d rounds, and permission for perf events\n", MAX_ROUNDS);
        return 1;
    }
    double start_s = now_s();
    uint64_t start = __rdtsc();
    usleep(100000);
    cycles_per_s = (__rdtsc() - start) / (now_s() - start_s);
    deep_stack((int)rounds);

    static const char *const names[SAMPLERS] = {"profiler", "floor", "perf"};
    for (int sampler = 0; sampler < SAMPLERS; sampler++) {
        qsort(extra[sampler], rounds, sizeof(double), ascending);
        printf("%s %.3f %%\n", names[sampler], extra[sampler][rounds / 2]);
    }
}
