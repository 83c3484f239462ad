// build: gcc -O2 -g {src} -o {exe}
// A stage of a pipeline. It writes so many blocks, or with 0 copies its input. It works for so many seconds
// on each block, and ends with the given code.
#include "../work.h"

int main(int count, char **arguments)
{
    static char block[1 << 16];
    require(count == 4, "blocks, seconds and code");
    long blocks = strtol(arguments[1], NULL, 10);
    double seconds = strtod(arguments[2], NULL);
    for (long done = 0; blocks ? done < blocks : fread(block, sizeof block, 1, stdin) == 1; done++) {
        BURN(seconds);
        require(fwrite(block, sizeof block, 1, stdout) == 1, "cannot write");
    }
    return (int)strtol(arguments[3], NULL, 10);
}
