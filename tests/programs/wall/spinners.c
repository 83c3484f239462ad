// build: gcc -O2 -g -fopenmp {src} -o {exe}
// One of two threads works, and the other waits for it.
#include "../work.h"

#include <omp.h>

int main(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0)
        BURN(0.5); // the work
}
