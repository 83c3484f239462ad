// Writes a stream, and wraps `stat` as another tool would. glibc has that name only from 2.33.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>

int stat(const char *path, void *status)
{
    int (*next)(const char *, void *) = dlsym(RTLD_NEXT, "stat");
    return next ? next(path, status) : 0;
}

int main(void)
{
    FILE *file = fopen("data", "w");
    fputs("text", file);
    fclose(file);
    puts(gnu_get_libc_version());
    return stat("data", (long[32]){0});
}
