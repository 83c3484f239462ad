// Multiplies matrices with whichever BLAS it is linked to.
#include "cases.h"

enum { SIZE = 200 };
static double a[SIZE * SIZE], c[SIZE * SIZE];

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *);

int main(void)
{
    const int n = SIZE;
    const double one = 1;
    for (int i = 0; i < SIZE * SIZE; i++)
        a[i] = i % 7 + 1;
    REPEAT
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n); // product
}
