// build: gcc -O2 -shared -fPIC -Wl,-z,now {src} -o {exe}
// A library that reads a file while the loader relocates it, and wraps `write` as another tool would.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

static int found(void)
{
    return 1;
}

static int (*choose(void))(void)
{
    char byte;
    int fd = open("/proc/cpuinfo", O_RDONLY);
    return read(fd, &byte, 1) == 1 && close(fd) == 0 ? found : NULL;
}

static int chosen(void) __attribute__((ifunc("choose")));

// It passes on half of the bytes at a time.
ssize_t write(int fd, const void *bytes, size_t size)
{
    return ((__typeof__(write) *)dlsym(RTLD_NEXT, "write"))(fd, bytes,
                                                            size > 500 ? size / 2 * chosen() : size);
}
