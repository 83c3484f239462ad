// Usage: interrupted SECONDS
// Prints the share of its time that a busy thread loses to interruptions, as interrupted.py does.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LEAST_GAP_NS = 1000, BLOCK_NS = 100000000, MOST_BLOCKS = 1000, DEPTH = 20 };

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static double lost_share(int depth)
{
    volatile double share = 0;
    if (depth) {
        share = lost_share(depth - 1);
        return share;
    }
    long lost_ns = 0, start_ns = now_ns(), before_ns = start_ns;
    for (long then_ns; before_ns < start_ns + BLOCK_NS; before_ns = then_ns) {
        then_ns = now_ns();
        lost_ns += then_ns - before_ns > LEAST_GAP_NS ? then_ns - before_ns : 0;
    }
    return (double)lost_ns / (double)(before_ns - start_ns);
}

static int ascending(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    static double shares[MOST_BLOCKS];
    size_t count = argc == 2 ? (size_t)(strtod(argv[1], NULL) * 1e9 / BLOCK_NS) : 0;
    if (!count || count > MOST_BLOCKS)
        return 2;
    for (size_t i = 0; i < count; i++)
        shares[i] = lost_share(DEPTH);
    qsort(shares, count, sizeof *shares, ascending);
    printf("%f\n", shares[count / 2]);
}
