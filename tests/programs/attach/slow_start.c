// build: gcc -O2 -g -Wl,-z,now {src} -o {exe}
// Keeps the loader busy before any library's constructor runs, as a large C++ program does. Then it works for
// 0.1 s.
#include "../work.h"

static void work(void)
{
    hot_spot(0.1);
}

static void (*choose_slowly(void))(void)
{
    SPIN(120000000);
    return work;
}

static void chosen(void) __attribute__((ifunc("choose_slowly")));

int main(void)
{
    chosen();
}
