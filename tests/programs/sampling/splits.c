// build: gcc -O2 -g -pthread -fopenmp -fno-ipa-icf {src} -o {exe}
// Divides its CPU time in known ways, and prints what the kernel says that `first` and `second` took.
#define _GNU_SOURCE
#include "../work.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

static _Atomic long first_ns, second_ns;

#define TIMED(total_ns, work)                                                    \
    do {                                                                         \
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);                      \
        work;                                                                    \
        total_ns += (long)((seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) * 1e9); \
    } while (0)

SEPARATE static void sixty(void)
{
    SPIN(6000000); // sixty
}

SEPARATE static void thirty(void)
{
    SPIN(3000000); // thirty
}

SEPARATE static void ten(void)
{
    SPIN(1000000); // ten
}

SEPARATE static void *first(void *unused)
{
    TIMED(first_ns, BURN(0.6));
    return unused;
}

SEPARATE static void *second(void *steps)
{
    TIMED(second_ns, SPIN((unsigned long)steps));
    return NULL;
}

SEPARATE static void in_kernel(int random, size_t size)
{
    static char bytes[8 << 20];
    TIMED(second_ns, require(read(random, bytes, size) > 0, "read failed"));
}

SEPARATE static void in_user(void)
{
    TIMED(first_ns, BURN((double)(second_ns - first_ns) * 1e-9));
}

static int c11_routine(void *steps)
{
    second(steps);
    return 42;
}

static void batches(int threads, unsigned long steps)
{
    while (second_ns < first_ns) {
        pthread_t batch[threads];
        for (int i = 0; i < threads; i++)
            require(pthread_create(&batch[i], NULL, second, (void *)steps) == 0, "no thread");
        for (int i = 0; i < threads; i++)
            pthread_join(batch[i], NULL);
    }
}

static void run(const char *mode)
{
    if (strcmp(mode, "functions") == 0) {
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 1.5) {
            sixty();
            thirty();
            ten();
        }
    } else if (strstr(mode, "calls")) {
        int random = open("/dev/urandom", O_RDONLY);
        // Calls of one length could keep step with the samples.
        for (uint32_t draw = 1; first_ns < 6e8; draw = draw * 1664525 + 1013904223) {
            in_kernel(random, strcmp(mode, "long-calls") == 0 ? 8 << 20 : (32 << 10) + (draw >> 15));
            in_user();
        }
    } else {
        first(NULL);
    }
    if (strcmp(mode, "threads") == 0)
        batches(4, 100000000);
    if (strcmp(mode, "short-threads") == 0)
        batches(1, 300000);
    if (strcmp(mode, "openmp") == 0) {
#pragma omp parallel num_threads(4)
        second((void *)150000000);
    }
    if (strcmp(mode, "c11") == 0) {
        thrd_t thread;
        int result = 0;
        thrd_create(&thread, c11_routine, (void *)600000000);
        require(thrd_join(thread, &result) == thrd_success && result == 42, "a C11 thread's result was lost");
    }
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: splits MODE");
    run(argv[1]);
    printf("%f %f\n", (double)first_ns * 1e-9, (double)second_ns * 1e-9);
}
