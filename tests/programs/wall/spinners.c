// build: gcc -O2 -g -fopenmp {src} -o {exe}
// With "barrier", one of two threads works and the other waits for it. With "even", both work.
#include "../work.h"

#include <omp.h>
#include <string.h>

int main(int count, char **arguments)
{
    int workers = count > 1 && strcmp(arguments[1], "even") == 0 ? 2 : 1;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() < workers)
        BURN(0.5); // the work
}
