// build: gcc -O2 -g {src} -o {exe}
// Installs alternate stacks that are too small or barely large enough, and expects nothing near them to
// change.
#define _GNU_SOURCE
#include "../work.h"

#include <signal.h>
#include <string.h>

int main(void)
{
    static char room[1 << 16];
    enum { START = 1 << 15 };
    for (size_t size = 2048; size <= 8192; size += 512) {
        memset(room, 7, sizeof room);
        stack_t small = {.ss_sp = room + START, .ss_size = size}, back;
        if (sigaltstack(&small, NULL) < 0)
            continue;
        hot_spot(0.015);
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &back);
        require(back.ss_sp == small.ss_sp && back.ss_size == size, "the stack reads back wrong");
        for (size_t i = 0; i < START; i++)
            require(room[i] == 7, "memory below the stack was overwritten");
    }
    hot_spot(0.05);
    puts("ok");
}
