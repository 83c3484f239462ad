// build: cc -shared -fPIC -o {exe} {src} -ldl
// Preloaded, this stands in for Lustre's client: every folder seems to be on Lustre, and each request for a
// layout is logged to the file that STRIPE_LOG names. With STRIPE_REFUSED set, the request then fails.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

int statfs(const char *path, struct statfs *system)
{
    (void)path;
    *system = (struct statfs){.f_type = 0x0BD00BD0};
    return 0;
}

int ioctl(int fd, unsigned long request, const unsigned char *layout)
{
    if (request != 0x4008669a)
        return ((int (*)(int, unsigned long, const void *))dlsym(RTLD_NEXT, "ioctl"))(fd, request, layout);
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    uint32_t words[7];
    int16_t stripes[2];
    memcpy(words, layout, sizeof words);
    memcpy(stripes, layout + sizeof words, sizeof stripes);
    // A file that was opened in the usual way has its layout already.
    const char *state = fcntl(fd, F_GETFL) & O_ASYNC ? "new" : "old";
    if (words[0] != 0x0BD10BD0 || readlink(link, path, sizeof path - 1) < 0)
        abort();
    int log = open(getenv("STRIPE_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(log, "%s %s %u %d %d %u\n", path, state, words[6], stripes[1], stripes[0], words[1]);
    close(log);
    errno = ENOTTY;
    return getenv("STRIPE_REFUSED") ? -1 : 0;
}
