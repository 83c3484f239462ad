// build: gcc -O2 -g {src} -o {exe} -ldl
// Multiplies matrices with the BLAS that it is given. With "idle" it mostly sleeps, while that library's pool
// spins.
#include "../work.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

enum { ROW_MAJOR = 101, AS_IT_IS = 111 };

int main(int count, char **arguments)
{
    require(count == 3, "a library and a mode");
    void (*multiply)(int, int, int, int, int, int, double, double *, int, double *, int, double, double *,
                     int) = dlsym(dlopen(arguments[1], RTLD_NOW), "cblas_dgemm");
    require(multiply != NULL, "no BLAS");
    int is_idle = strcmp(arguments[2], "idle") == 0, size = is_idle ? 128 : 1200;
    double *a = calloc((size_t)size * size, sizeof *a), *c = calloc((size_t)size * size, sizeof *c);
    for (int round = 0; round < 8; round++) {
        multiply(ROW_MAJOR, AS_IT_IS, AS_IT_IS, size, size, size, 1, a, size, a, size, 0, c, size); // product
        if (is_idle)
            usleep(150000); // pause
        else
            BURN(0.03); // serial
    }
    free(a);
    free(c);
    return 0;
}
