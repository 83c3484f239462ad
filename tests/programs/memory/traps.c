// build: gcc -O1 -g -fno-builtin {src} -o {exe} -lm
// Allocating raises no floating-point exception, whether it would only set a flag or would trap.
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void allocate(size_t count)
{
    void **blocks = malloc(count * sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = memset(realloc(malloc(100), 777), 1, 777);
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
    free(blocks);
}

int main(void)
{
    allocate(10000);
    printf("flags %d\n", fetestexcept(FE_ALL_EXCEPT));
    feenableexcept(FE_ALL_EXCEPT);
    allocate(60000);
}
