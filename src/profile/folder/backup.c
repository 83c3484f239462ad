#include "profile/folder/backup.h"

#include "base/compiler.h"
#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_TAIL_BYTES = 256 << 10 };

void backup_free(struct backup *backup)
{
    fd_close(&backup->spill_fd);
    buffer_free(&backup->tail);
}

void backup_append(struct backup *backup, const void *bytes, size_t size)
{
    pthread_mutex_lock(&backup->lock);
    buffer_append(&backup->tail, bytes, size);
    pthread_mutex_unlock(&backup->lock);
}

void backup_spill(struct backup *backup)
{
    // Not TMPDIR, which on a cluster is often the shared disk. /tmp is last, since it is often memory.
    static const char *const places[] = {"/var/tmp", "/tmp"};
    AUTO(buffer_free) struct buffer leaving = {0};
    pthread_mutex_lock(&backup->lock);
    if (!backup->is_spilling && backup->tail.size > LONGEST_TAIL_BYTES) {
        backup->is_spilling = true;
        buffer_append(&leaving, backup->tail.bytes, backup->tail.size);
    }
    pthread_mutex_unlock(&backup->lock);
    if (!leaving.size)
        return;
    for (size_t i = 0; i < COUNT_OF(places) && backup->spill_fd < 0; i++)
        backup->spill_fd = open(places[i], O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file_write_all(backup->spill_fd, leaving.bytes, leaving.size) < 0)
        return;

    pthread_mutex_lock(&backup->lock);
    memmove(backup->tail.bytes, backup->tail.bytes + leaving.size, backup->tail.size - leaving.size);
    buffer_truncate(&backup->tail, backup->tail.size - leaving.size);
    backup->spilled += leaving.size;
    backup->is_spilling = false;
    pthread_mutex_unlock(&backup->lock);
}

int backup_read(struct backup *backup, size_t start, size_t end, struct buffer *out)
{
    buffer_truncate(out, 0);
    char *bytes = buffer_extend(out, end - start);
    pthread_mutex_lock(&backup->lock);
    size_t split = MIN(MAX(start, backup->spilled), end);
    if (split < end)
        memcpy(bytes + (split - start), backup->tail.bytes + (split - backup->spilled), end - split);
    pthread_mutex_unlock(&backup->lock);
    ssize_t got = split > start ? pread(backup->spill_fd, bytes, split - start, (off_t)start) : 0;
    return got == (ssize_t)(split - start) ? 0 : got < 0 ? -errno : -EIO;
}
