// build: gcc -O1 -g {src} -o {exe}
// Loads the library argv[1], calls it, and then runs the command argv[2], which may rebuild it.
// With -DWORK=name, this file is that library.
#ifdef WORK
void enter(void);

static __attribute__((noinline)) void WORK(void)
{
    for (volatile long i = 0; i < 200000000; i++)
        continue;
}

void enter(void)
{
    WORK();
}
#else
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library)
        return 1;
    void (*enter)(void) = (void (*)(void))dlsym(library, "enter");
    enter();
    // A library that was overwritten in place cannot even run its destructors.
    _exit(system(argv[2]) != 0); // NOLINT(cert-env33-c)
}
#endif
