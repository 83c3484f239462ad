// build: gcc -O1 -g -shared -fPIC -DLIBRARY {src} -o {exe}.so && gcc -O1 -g {src} -o {exe} -ldl
// Usage: many_libraries COUNT   Loads ./0.so to ./COUNT.so, and keeps them. Between two marks for strace, it
// then opens and closes one that is loaded and one that is not. At last it works in that one.
#include "../work.h"

#include <dlfcn.h>
#include <unistd.h>

#ifdef LIBRARY
void work_in_library(void)
{
    hot_spot(0.05);
    __asm__ volatile("");
}
#else
static void *load(int number)
{
    char path[32];
    snprintf(path, sizeof path, "./%d.so", number);
    void *library = dlopen(path, RTLD_NOW);
    require(library != NULL, path);
    return library;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: many_libraries COUNT");
    int count = atoi(argv[1]);
    for (int i = 0; i < count; i++)
        load(i);
    access("from here", F_OK);
    for (int turn = 0; turn < 10; turn++) {
        dlclose(load(0));
        dlclose(load(count));
    }
    access("to here", F_OK);
    ((void (*)(void))dlsym(load(count), "work_in_library"))();
    puts("ok");
}
#endif
