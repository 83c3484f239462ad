// Prints what wrappers add to a call, in nanoseconds. Rounds through the usual name and straight to the C
// library take turns, so that the machine's noise cancels. With a number, it opens that many distinct files.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 1001, CALLS = 100 };

struct calls {
    ssize_t (*pread)(int, void *, size_t, off_t), (*pwrite)(int, const void *, size_t, off_t);
    int (*open)(const char *, int, ...), (*close)(int);
};

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static __attribute__((noinline)) double round_ns(const struct calls *calls, int kind, int fd,
                                                 const char *path)
{
    char bytes[64] = "";
    double start = now_ns();
    for (int i = 0; i < CALLS; i++) {
        long result = kind == 0   ? calls->pread(fd, bytes, sizeof bytes, 0)
                      : kind == 1 ? calls->pwrite(fd, bytes, sizeof bytes, 0)
                                  : calls->close(calls->open(path, O_RDONLY));
        if (result < 0)
            abort();
    }
    return (now_ns() - start) / CALLS;
}

static int by_value(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

// Links to the folder itself give a thousand files a million paths.
static int open_many(int count)
{
    char path[64];
    for (int i = 0; i < 1000; i++) {
        snprintf(path, sizeof path, "frame%d.png", i);
        close(creat(path, 0600));
        snprintf(path, sizeof path, "run%d", i);
        (void)!symlink(".", path);
    }
    for (int i = 0; i < count; i++) {
        snprintf(path, sizeof path, "run%d/frame%d.png", i / 1000, i % 1000);
        if (close(open(path, O_RDONLY)) < 0)
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return open_many((int)strtol(argv[1], NULL, 10));
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    struct calls wrapped = {pread, pwrite, open, close}, bare = {dlsym(libc, "pread"), dlsym(libc, "pwrite"),
                                                                 dlsym(libc, "open"), dlsym(libc, "close")};
    int fd = open("data.bin", O_RDWR | O_CREAT, 0600);
    char *path = realpath("data.bin", NULL);
    for (int kind = 2; kind >= 0; kind--) {
        static double added[ROUNDS];
        for (int round = 0; round < ROUNDS; round++)
            added[round] = round_ns(&wrapped, kind, fd, path) - round_ns(&bare, kind, fd, path);
        qsort(added, ROUNDS, sizeof *added, by_value);
        printf("%s %.1f\n", (const char *[]){"read", "write", "open"}[kind], added[ROUNDS / 2]);
    }
    free(path);
    return 0;
}
