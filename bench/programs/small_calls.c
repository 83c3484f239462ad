// Prints the CPU seconds of a call of a function that does next to nothing. It is built with -pg.
#include <stdio.h>
#include <time.h>

enum { CALLS = 30000000 };

__attribute__((noinline)) static void nothing(void)
{
    __asm__ volatile("");
}

int main(void)
{
    clock_t start = clock();
    for (int i = 0; i < CALLS; i++)
        nothing();
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / CALLS);
}
