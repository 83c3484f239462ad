// With no argument, prints the least nanoseconds that a malloc and a free take. With one, holds that many
// blocks of 1,704 bytes for a while. Built with -DFLOOR, it is a library that does the least that a tracer
// can.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef FLOOR
void *__libc_malloc(size_t size);
void __libc_free(void *address);

static __thread __attribute__((tls_model("initial-exec"))) int64_t countdown;
static volatile uint8_t filter[1 << 15];

void *malloc(size_t size)
{
    if (__builtin_expect((countdown -= (int64_t)size) < 0, 0))
        countdown = 1 << 17;
    return __libc_malloc(size);
}

void free(void *address)
{
    if (__builtin_expect(filter[(uint64_t)address * 0x9e3779b97f4a7c15 >> 49], 0))
        countdown++;
    __libc_free(address);
}
#else
static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int count, char **arguments)
{
    enum { ROUNDS = 10, PAIRS = 2000000, BLOCK_BYTES = 1704, HELD_S = 8 };
    static void *volatile kept;
    if (count > 1) {
        for (long i = strtol(arguments[1], NULL, 10); i > 0; i--)
            kept = memset(malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
        sleep(HELD_S);
        return !kept;
    }
    double least_ns = 1e18;
    for (int round = 0; round < ROUNDS; round++) {
        double start_ns = now_ns();
        for (size_t i = 0; i < PAIRS; i++)
            free(kept = malloc(16 + i % 8 * 16));
        double pair_ns = (now_ns() - start_ns) / PAIRS;
        least_ns = pair_ns < least_ns ? pair_ns : least_ns;
    }
    printf("ns %f\n", least_ns);
}
#endif
