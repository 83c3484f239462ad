// build: gcc -O2 -g -march=native {src} -o {exe} -lm
// Keeps values in errno, the vector registers and the rounding mode across many samples.
#include "../work.h"

#include <errno.h>
#include <fenv.h>

typedef unsigned long lanes __attribute__((vector_size(64)));

int main(void)
{
    fesetround(FE_UPWARD);
    lanes sum = {0}, step = {1, 2, 3, 4, 5, 6, 7, 8};
    const unsigned long steps = 100000000;
    errno = EDOM;
    for (unsigned long i = 0; i < steps; i++) {
        sum += step;
        __asm__ volatile("" : "+m"(errno));
        step = __builtin_shufflevector(step, step, 1, 2, 3, 4, 5, 6, 7, 0);
    }
    require(errno == EDOM, "errno changed");
    require(fegetround() == FE_UPWARD, "the rounding mode changed");
    for (int lane = 0; lane < 8; lane++)
        require(sum[lane] == steps / 8 * 36, "a vector register changed");
    hot_spot(0.1);
    puts("ok");
}
