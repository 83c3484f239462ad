// build: gcc -O2 -g {src} -o {exe}
// Usage: scribbler SEED   A job with a stray pointer, which lands in the memory that it shares with the
// collector.
#define _GNU_SOURCE
#include "../work.h"

#include <string.h>

int main(int argc, char **argv)
{
    require(argc == 2, "usage: scribbler SEED");
    srandom((unsigned)strtoul(argv[1], NULL, 10));
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512] = "";
    while (!strstr(line, "/SYSV"))
        require(fgets(line, sizeof line, maps) != NULL, "there is no channel");
    unsigned char *channel = (unsigned char *)strtoul(line, NULL, 16);

    // The header and the first blocks are all that is in use.
    enum { BYTES_IN_USE = 128 << 10 };
    for (int round = 0; round < 60; round++) {
        hot_spot(0.005);
        for (int i = 0; i < round * round; i++)
            channel[random() % BYTES_IN_USE] = (unsigned char)(random() % 2 ? random() : random() % 8);
    }
    puts("ok");
}
