// build: cc -O1 -g -o {exe} {src}
// Usage: task INPUT   One task of an array. The input's first word says how it ends, and its size is the
// work.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile double sum;

static void compute(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        for (int i = 0; i < 100000; i++)
            sum += i; // hot
}

int main(int argc, char **argv)
{
    FILE *input = fopen(argv[argc - 1], "r");
    static char ending[16], piece[4096];
    if (!input || fscanf(input, "%15s", ending) != 1)
        return 2;
    size_t size = 0;
    for (size_t more; (more = fread(piece, 1, sizeof piece, input));)
        size += more;
    char *volatile data = malloc(40 * size); // held
    memset(data, 1, 40 * size);
    compute((double)size / 4e6);
    if (strcmp(ending, "crash") == 0)
        *(volatile int *)(size_t)(argc - 2) = 1; // crash
    if (strcmp(ending, "hang") == 0) {
        puts("hanging");
        fflush(stdout);
        pause(); // hang
    }
    while (strcmp(ending, "greedy") == 0) {
        data = malloc(1 << 20); // greedy
        memset(data, 1, 1 << 20);
        usleep(2000);
    }
    return strcmp(ending, "fail") == 0 ? 3 : 0;
}
