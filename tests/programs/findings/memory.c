// build: cc -O2 -g {src} -o {exe}
#include "cases.h"

#include <sys/prctl.h>
#include <unistd.h>

enum { MIB = 1 << 20 };
size_t length = MIB;

static void allocating(bool is_repaired)
{
    enum { COUNT = 64 };
    static char pool[COUNT][2048];
    char *blocks[COUNT];
    REPEAT
    for (int round = 0; round < 100; round++) {
        for (size_t i = 0; i < COUNT; i++) {
            blocks[i] = is_repaired ? pool[i] : malloc(16 * i + 1024); // allocating
            KEEP(blocks[i]);
        }
        for (int i = 0; i < COUNT && !is_repaired; i++)
            free(blocks[i]); // freeing
    }
}

static void copying(bool is_repaired)
{
    char *both = calloc(2, length), *old = both, *next = both + length;
    REPEAT
    for (int step = 0; step < 100; step++) {
        for (size_t i = 0; i < length; i += 4096)
            next[i] = (char)(old[i] + 1);
        char *spare = old;
        if (is_repaired)
            old = next, next = spare;
        else
            memcpy(old, next, length); // copying
        KEEP(old);
    }
    free(both);
}

static void faulting(bool is_repaired)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    char *scratch = NULL;
    REPEAT
    {
        scratch = scratch ?: malloc(40 * length);
        for (size_t i = 0; i < 40 * length; i += 4096)
            scratch[i] = 1;
        KEEP(scratch);
        if (!is_repaired) {
            free(scratch); // faulting
            scratch = NULL;
        }
    }
    free(scratch);
}

// Follows a shuffled list through a large array, or again and again through one tile of it.
static void chasing(bool is_repaired)
{
    size_t count = 64 * length, tile = is_repaired ? count / 1024 : count, at = 0;
    unsigned *next = malloc(count * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[i] = (unsigned)((i * 1664525 + 1) & (tile - 1));
    rounds = is_repaired ? 160 : 8;
    for (size_t i = 0, steps = rounds * length; i < steps; i++)
        at = next[at];
    KEEP(at);
    free(next);
}

static void writing(bool is_repaired)
{
    FILE *file = tmpfile();
    REPEAT
    {
        rewind(file);
        for (int i = 0; i < 10000; i++) {
            fputc(i, file);
            if (!is_repaired)
                fflush(file); // writing
        }
    }
    fclose(file);
}

static void growing(bool is_repaired)
{
    for (int step = 0; step < 40; step++) {
        char *block = memset(malloc(5 * length), 1, 5 * length);
        KEEP(block);
        usleep(55000);
        if (is_repaired)
            free(block);
    }
}

static void filling(bool is_repaired)
{
    int parts = is_repaired ? 5 : 1;
    for (int part = 0; part < parts; part++) {
        size_t size = 95 * length / parts;
        char *block = malloc(size);
        if (!block)
            exit(1);
        KEEP(memset(block, 1, size));
        usleep(450000 / parts);
        free(block);
    }
}

int main(int count, char **words)
{
    CASE(allocating);
    CASE(copying);
    CASE(faulting);
    CASE(chasing);
    CASE(writing);
    CASE(growing);
    CASE(filling);
}
