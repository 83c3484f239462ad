// build: cc -O2 -g {src} -o {exe}
// Does nothing but copy, which is worth a finding.
#include "../work.h"

#include <string.h>

int main(void)
{
    static char from[1 << 20], to[1 << 20];
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 1.2)
        copy(to, from, sizeof to); // the copy
    return 0;
}
