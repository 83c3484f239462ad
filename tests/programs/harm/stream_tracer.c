// build: gcc -O2 -g -shared -fPIC {src} -o {exe} -ldl
// Another tool's preloaded library, which reports who opens and closes streams.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void *trace(const char *name, void *caller)
{
    Dl_info module;
    if (dladdr(caller, &module))
        dprintf(2, "%s from %s\n", name, basename(module.dli_fname));
    return dlsym(RTLD_NEXT, name);
}

#define TRACED(name) ((__typeof__(name) *)trace(#name, __builtin_return_address(0)))

FILE *fopen(const char *path, const char *mode)
{
    return TRACED(fopen)(path, mode);
}

FILE *fdopen(int fd, const char *mode)
{
    return TRACED(fdopen)(fd, mode);
}

int fclose(FILE *stream)
{
    return TRACED(fclose)(stream);
}
