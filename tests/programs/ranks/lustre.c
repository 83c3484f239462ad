// build: cc -shared -fPIC -o {exe} {src}
// A stand-in for liblustreapi, which logs each call to the file that STRIPE_LOG names. Preloaded, it also
// makes every folder seem to be on Lustre. With STRIPE_REFUSED set it makes the file and then fails, as the
// real one does when the layout is refused.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

int statfs(const char *path, struct statfs *system)
{
    (void)path;
    *system = (struct statfs){.f_type = 0x0BD00BD0};
    return 0;
}

int llapi_file_open(const char *path, int flags, int mode, unsigned long long stripe_bytes, int first_server,
                    int stripe_count, int pattern)
{
    const char *state = access(path, F_OK) == 0 ? "old" : "new";
    int log = open(getenv("STRIPE_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(log, "%s %s %llu %d %d %d\n", path, state, stripe_bytes, first_server, stripe_count, pattern);
    close(log);
    int fd = open(path, flags, mode);
    if (fd < 0)
        return -errno;
    if (!getenv("STRIPE_REFUSED"))
        return fd;
    close(fd);
    return -ENOTTY;
}
