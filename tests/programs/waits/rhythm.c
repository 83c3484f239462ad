// build: gcc -O2 -g -fno-ipa-icf {src} -o {exe}
// Usage: rhythm WORK_US FIRST_US SECOND_US   Works and then waits at two places, strictly by the clock, for
// 2.5 s. Prints the seconds that it spent at each.
#include "../work.h"

static struct timespec due;
static double spent_s[2];

static void advance(long us)
{
    due.tv_nsec += us * 1000;
    due.tv_sec += due.tv_nsec / 1000000000;
    due.tv_nsec %= 1000000000;
}

#define SLEEP(index, us)                                         \
    spent_s[index] -= seconds_on(CLOCK_MONOTONIC);               \
    advance(us);                                                 \
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL); \
    spent_s[index] += seconds_on(CLOCK_MONOTONIC)

SEPARATE static void first(long us)
{
    SLEEP(0, us);
}

SEPARATE static void second(long us)
{
    SLEEP(1, us);
}

int main(int argc, char **argv)
{
    require(argc == 4, "usage: rhythm WORK_US FIRST_US SECOND_US");
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (double end_s = seconds_on(CLOCK_MONOTONIC) + 2.5; seconds_on(CLOCK_MONOTONIC) < end_s;) {
        advance(atol(argv[1]));
        while (seconds_on(CLOCK_MONOTONIC) < (double)due.tv_sec + (double)due.tv_nsec * 1e-9)
            continue;
        first(atol(argv[2]));
        second(atol(argv[3]));
    }
    printf("%f %f\n", spent_s[0], spent_s[1]);
}
