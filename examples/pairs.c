// The energy of all pairs of particles, on several threads. docs/guides/cores.md makes it scale.
#include <math.h>
#include <stdio.h>

enum { COUNT = 20000 };

int main(void)
{
    static double x[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = sin(i);

    double energy = 0;
#pragma omp parallel for reduction(+ : energy) schedule(static)
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < i; j++)
            energy += 1 / sqrt(1 + (x[i] - x[j]) * (x[i] - x[j]));
    printf("energy %.6g\n", energy);
}
