// build: gcc -O2 -g -fno-optimize-sibling-calls -shared -fPIC {src} -o {exe}
// Native code between two parts of a script, and below them.
#include <unistd.h>

void calls_back(void (*callback)(void))
{
    callback();
}

void burns(void)
{
    for (volatile int i = 0; i < 1000000; i++) {
    }
}

void sleeps(void)
{
    usleep(400000);
}
