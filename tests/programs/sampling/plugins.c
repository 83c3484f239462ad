// build: for name in alpha beta; do gcc -O2 -g -shared -fPIC -DNAME=$name {src} -o lib$name.so; done; gcc -O2 -g -shared -fPIC -nostartfiles -DNAME=bare {src} -o libbare.so && gcc -O2 -g {src} -o {exe} -ldl
// Loads libraries in turn, so that they land on the same addresses, and works as long in each.
#include "../work.h"

#ifdef NAME

void NAME(double seconds)
{
    BURN(seconds);
}

#else

#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int round = 0; round < 10; round++) {
        for (int i = 1; i < argc; i++) {
            char path[64];
            snprintf(path, sizeof path, "./lib%s.so", argv[i]);
            void *library = dlopen(path, RTLD_NOW);
            require(library != NULL, "dlopen failed");
            ((void (*)(double))dlsym(library, argv[i]))(0.04);
            dlclose(library);
        }
    }
}

#endif
