// Not by /proc/self/fd, which takes a new process several times as long.
#include "base/descriptors.h"

#include "base/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

enum { BATCH = 64, MOST_DESCRIPTORS = 8192 };

// This runs on the job's stack, so the rest of a struct statx is not kept.
struct identity {
    uint64_t inode, device;
};

// Without a word to a file server, which could keep us waiting or have to be sent the file's changes first.
static inline __attribute__((always_inline)) bool look_at(long folder, const char *path,
                                                          struct identity *identity)
{
    struct statx status = {0};
    long result = SYSCALL(statx, folder, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status);
    *identity =
        (struct identity){status.stx_ino, (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor};
    return result == 0;
}

static bool is_open_on(long fd, const struct identity *file)
{
    struct identity its;
    return look_at(fd, "", &its) && its.inode == file->inode && its.device == file->device;
}

// select refuses a closed descriptor, but ignores one past the end of the process's table: see select(2),
// BUGS.
static bool table_reaches(int fd)
{
    if (SYSCALL(fcntl, fd, F_GETFD) >= 0)
        return true;
    uint64_t set[MOST_DESCRIPTORS / 64] = {0};
    set[fd / 64] = 1ULL << fd % 64;
    return SYSCALL(pselect6, fd + 1, set, NULL, NULL, &(struct timespec){0}) == -EBADF;
}

long descriptors_find(const char *path)
{
    struct identity file;
    if (!look_at(AT_FDCWD, path, &file))
        return -1;
    for (int first = 0; first < MOST_DESCRIPTORS && (!first || table_reaches(first)); first += BATCH) {
        struct pollfd batch[BATCH];
        for (int i = 0; i < BATCH; i++)
            batch[i] = (struct pollfd){.fd = first + i};
        // If this fails, none is marked as closed.
        SYSCALL(ppoll, batch, BATCH, &(struct timespec){0});
        for (int i = 0; i < BATCH; i++)
            if (!(batch[i].revents & POLLNVAL) && is_open_on(first + i, &file))
                return first + i;
    }
    return -1;
}
