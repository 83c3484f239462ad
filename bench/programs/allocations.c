// With no argument, prints the nanoseconds that wrappers add to a malloc and a free. Rounds through the usual
// names and straight to the C library take turns, so that the machine's noise cancels. With an argument,
// holds that many blocks of 1,704 bytes for a while. Built with -DFLOOR, it is a library that does the least
// that a tracer can.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void __libc_free(void *address);

#ifdef FLOOR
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

static void *volatile kept;

static __attribute__((noipa)) double pair_ns(void *(*allocate)(size_t), void (*release)(void *))
{
    enum { PAIRS = 20000 };
    double start_ns = now_ns();
    for (size_t i = 0; i < PAIRS; i++)
        release(kept = allocate(16 + i % 8 * 16));
    return (now_ns() - start_ns) / PAIRS;
}

static int by_value(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

int main(int count, char **arguments)
{
    enum { ROUNDS = 501, BLOCK_BYTES = 1704, HELD_S = 8 };
    if (count > 1) {
        for (long i = strtol(arguments[1], NULL, 10); i > 0; i--)
            kept = memset(malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
        sleep(HELD_S);
        return !kept;
    }
    double added_ns[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        added_ns[round] = pair_ns(malloc, free) - pair_ns(__libc_malloc, __libc_free);
    qsort(added_ns, ROUNDS, sizeof *added_ns, by_value);
    printf("ns %f\n", added_ns[ROUNDS / 2]);
}
#endif
