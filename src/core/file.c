#include "core/file.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_READ_BYTES = 4000 };

struct error *file_read(const char *path, size_t limit_bytes, struct buffer *contents)
{
    buffer_truncate(contents, 0);
    // A named pipe with no writer must not hang us.
    AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_from_errno("%s", path);
    while (contents->size <= limit_bytes) {
        // Room that the caller has made is used first.
        size_t before = contents->size, room = since(before + 1, contents->capacity);
        room = room && contents->capacity > LEAST_READ_BYTES ? room : MAX(before, LEAST_READ_BYTES);
        ssize_t got = read(fd, buffer_extend(contents, room), room);
        buffer_truncate(contents, before + (size_t)MAX(got, 0));
        if (got == 0)
            return NULL;
        if (got < 0 && errno != EINTR)
            return error_from_errno("%s", path);
    }
    return error_new("%s: larger than the limit of %zu bytes", path, limit_bytes);
}

int file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(fd, (const char *)bytes + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return -errno;
        done += (size_t)MAX(wrote, 0);
    }
    return 0;
}

void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
