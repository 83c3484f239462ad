// build: gcc -O1 -shared -fPIC -D_GNU_SOURCE {src} -o {exe} -ldl
// Preloaded into sonde, it makes calls of its helpers' misbehave on the paths that match BAD_PATHS, which
// also pass for files on NFS. Those named in HANGING wait for the file "thaw"; those in FAILING fail.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static bool is_bad(const char *path)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return (strcmp(name, "collector") == 0 || strcmp(name, "disk-check") == 0) &&
           fnmatch(getenv("BAD_PATHS"), path, 0) == 0;
}

static const char *path_of(int fd)
{
    static _Thread_local char path[4096];
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t size = readlink(link, path, sizeof path - 1);
    path[size < 0 ? 0 : size] = 0;
    return path;
}

static bool fails(const char *call, const char *path)
{
    if (!is_bad(path))
        return false;
    while (strstr(getenv("HANGING") ?: "", call) && access("thaw", F_OK) < 0)
        usleep(200000);
    errno = EDQUOT;
    return strstr(getenv("FAILING") ?: "", call);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    return fails("open", path) ? -1 : REAL(open)(path, flags, mode);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    // The first write gets through, so that there is something to lose.
    return lseek(fd, 0, SEEK_CUR) > 0 && fails("write", path_of(fd)) ? -1 : REAL(write)(fd, bytes, size);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    return fails("pread", path_of(fd)) ? -1 : REAL(pread)(fd, bytes, size, offset);
}

int fsync(int fd)
{
    return fails("fsync", path_of(fd)) ? -1 : REAL(fsync)(fd);
}

int close(int fd)
{
    bool failed = fails("close", path_of(fd));
    return REAL(close)(fd) < 0 || failed ? -1 : 0;
}

int fstatfs(int fd, struct statfs *system)
{
    int rc = REAL(fstatfs)(fd, system);
    if (is_bad(path_of(fd)))
        system->f_type = NFS_SUPER_MAGIC;
    return rc;
}
