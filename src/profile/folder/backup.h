// All the bytes of a rank's file, kept apart from it: a file that hangs, fails or was emptied cannot be read
// back. It only grows. Any thread may use it.
#pragma once

#include "core/buffer.h"

#include <pthread.h>
#include <stdbool.h>

struct backup {
    pthread_mutex_t lock;
    int spill_fd; // a local file with no name, for all but the tail
    size_t spilled;
    bool is_spilling; // stays true after a failure
    struct buffer tail;
};

#define BACKUP_EMPTY ((struct backup){PTHREAD_MUTEX_INITIALIZER, -1})

void backup_free(struct backup *backup);

// Never waits for a disk.
void backup_append(struct backup *backup, const void *bytes, size_t size);

// Moves a long tail out of memory, if there is a place for it.
void backup_spill(struct backup *backup);

// Replaces the buffer's contents with these bytes. Zero, or a negative errno.
int backup_read(struct backup *backup, size_t start, size_t end, struct buffer *out);
