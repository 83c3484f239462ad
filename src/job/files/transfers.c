// The calls that move bytes, and those that wait until they are on the disk.
#include "job/files/wrap.h"

#include <sys/socket.h>

// A vector's lengths are the job's memory, so its request goes by the bytes that were moved.
#define MOVED ((size_t)MAX(result, 0))
#define READ(size) count_transfer((struct transfer){fd, false, false, size, result}, ticks)
#define WRITE(size) count_transfer((struct transfer){fd, true, false, size, result}, ticks)

// Apart from the most common calls, they share one copy of the counting.
static __attribute__((noinline)) void count_other(struct transfer transfer, uint64_t ticks)
{
    count_transfer(transfer, ticks);
}

#define OTHER(is_write, size) count_other((struct transfer){fd, is_write, false, size, result}, ticks)

// What is only peeked at will be received again.
static void count_message(int fd, bool is_write, int flags, long result, uint64_t ticks)
{
    result = flags & MSG_PEEK ? MIN(result, 0) : result;
    count_other((struct transfer){fd, is_write, true, MOVED, result}, ticks);
}

static long bytes_of(const struct mmsghdr *messages, long count)
{
    long bytes = MIN(count, 0);
    for (long i = 0; i < count; i++)
        bytes += messages[i].msg_len;
    return bytes;
}

// Each side gets half of the time. A program tries such a call first and falls back on others, so a refusal
// is no failure of either file.
static void count_copy(int from, int to, bool is_unaccounted, long result, uint64_t ticks)
{
    if (result < 0)
        return;
    count_other((struct transfer){from, false, is_unaccounted, MOVED, result}, ticks / 2);
    count_other((struct transfer){to, true, is_unaccounted, MOVED, result}, ticks / 2);
}

#define SYNC count_call(descriptor_place(fd), fd, FILE_SYNCS, result < 0, ticks)

// clang-format off
WRAP(long, read, (int fd, void *bytes, size_t size), (fd, bytes, size), READ(size))
WRAP(long, write, (int fd, void *bytes, size_t size), (fd, bytes, size), WRITE(size))
WRAP(long, __read_chk, (int fd, void *bytes, size_t size, size_t room), (fd, bytes, size, room), OTHER(false, size))
WRAP(long, readv, (int fd, void *parts, int count), (fd, parts, count), OTHER(false, MOVED))
WRAP(long, writev, (int fd, void *parts, int count), (fd, parts, count), OTHER(true, MOVED))

#define WRAP_POSITIONED(wide) \
    WRAP(long, pread##wide, (int fd, void *bytes, size_t size, long at), (fd, bytes, size, at), READ(size)) \
    WRAP(long, pwrite##wide, (int fd, void *bytes, size_t size, long at), (fd, bytes, size, at), WRITE(size)) \
    WRAP(long, __pread##wide##_chk, (int fd, void *bytes, size_t size, long at, size_t room), \
         (fd, bytes, size, at, room), OTHER(false, size)) \
    WRAP(long, preadv##wide, (int fd, void *parts, int count, long at), (fd, parts, count, at), OTHER(false, MOVED)) \
    WRAP(long, pwritev##wide, (int fd, void *parts, int count, long at), (fd, parts, count, at), OTHER(true, MOVED)) \
    WRAP(long, sendfile##wide, (int to, int from, long *at, size_t size), (to, from, at, size), \
         count_copy(from, to, false, result, ticks))
WRAP_POSITIONED()
WRAP_POSITIONED(64)

#define WRAP_WITH_FLAGS(name, is_write) \
    WRAP(long, name, (int fd, void *parts, int count, long at, int flags), (fd, parts, count, at, flags), \
         OTHER(is_write, MOVED))
WRAP_WITH_FLAGS(preadv2, false)
WRAP_WITH_FLAGS(preadv64v2, false)
WRAP_WITH_FLAGS(pwritev2, true)
WRAP_WITH_FLAGS(pwritev64v2, true)

#define WRAP_COPY(name, is_unaccounted) \
    WRAP(long, name, (int from, long *from_at, int to, long *to_at, size_t size, unsigned flags), \
         (from, from_at, to, to_at, size, flags), count_copy(from, to, is_unaccounted, result, ticks))
WRAP_COPY(copy_file_range, false)
WRAP_COPY(splice, true)

#define RECEIVE count_message(fd, false, flags, result, ticks)
#define SEND count_message(fd, true, 0, result, ticks)
WRAP(long, recv, (int fd, void *bytes, size_t size, int flags), (fd, bytes, size, flags), RECEIVE)
WRAP(long, __recv_chk, (int fd, void *bytes, size_t size, size_t room, int flags), (fd, bytes, size, room, flags), RECEIVE)
WRAP(long, recvfrom, (int fd, void *bytes, size_t size, int flags, void *peer, void *peer_size),
     (fd, bytes, size, flags, peer, peer_size), RECEIVE)
WRAP(long, __recvfrom_chk, (int fd, void *bytes, size_t size, size_t room, int flags, void *peer, void *peer_size),
     (fd, bytes, size, room, flags, peer, peer_size), RECEIVE)
WRAP(long, recvmsg, (int fd, void *message, int flags), (fd, message, flags), RECEIVE)
WRAP(int, recvmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags, void *timeout),
     (fd, messages, count, flags, timeout), count_message(fd, false, flags, bytes_of(messages, result), ticks))
WRAP(long, send, (int fd, void *bytes, size_t size, int flags), (fd, bytes, size, flags), SEND)
WRAP(long, sendto, (int fd, void *bytes, size_t size, int flags, void *peer, unsigned peer_size),
     (fd, bytes, size, flags, peer, peer_size), SEND)
WRAP(long, sendmsg, (int fd, void *message, int flags), (fd, message, flags), SEND)
WRAP(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags), (fd, messages, count, flags),
     count_message(fd, true, 0, bytes_of(messages, result), ticks))

WRAP(int, fsync, (int fd), (fd), SYNC)
WRAP(int, fdatasync, (int fd), (fd), SYNC)
WRAP(int, sync_file_range, (int fd, long at, long size, unsigned flags), (fd, at, size, flags), SYNC)
// clang-format on
