// build: gcc -O2 -g {src} -o {exe} -ldl && gcc -O2 -g -shared -fPIC {src} -o {exe}.so
// Loads and unloads a libpython, and then calls its own copy as a library, which is put in the gap.
#include "../work.h"

#include <dlfcn.h>

// Libraries are placed from the top down, so this brings the code to where Python's was.
char padding[5 << 20];

void successor(void);

void successor(void)
{
    hot_spot(0.2);
}

int main(int count, char **arguments)
{
    void *python = count == 3 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    require(python && dlclose(python) == 0, "cannot load and unload Python");
    void *library = dlopen(arguments[2], RTLD_NOW);
    require(library != NULL, "cannot load the library");
    ((void (*)(void))dlsym(library, "successor"))();
}
