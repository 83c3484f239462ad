// Counts a call that has returned, in the tally of its file. All the threads share one for each node.
#pragma once

#include "channel/files.h"
#include "job/files/places.h"
#include "job/files/state.h"
#include "ticks.h"

#include <errno.h>

struct file_row {
    uint64_t *counters; // in the channel; null if it had no room
    uint32_t image;     // whose they are
    uint32_t key;
    uint64_t undrawn_ticks, due_ticks; // at which a call is drawn, to have its stack walked
    uint64_t drawn_ticks;
    uint64_t told_hash; // of the path that the collector was told of last
    struct file_site *sites;
    uint16_t site_count;
    bool is_described, has_moved_bytes;
};

// One call. `fd` is that of its file, or negative.
struct file_call {
    uint64_t ticks;
    int fd;
    enum file_counter time; // FILE_READ_TIME or one of the other three
};

struct file_row *file_row_add(struct path_node *node);
void file_row_draw(struct path_node *node, struct file_row *row, struct file_call call);

// Null if the call cannot be counted.
static inline struct file_row *file_row_of(struct path_node *node)
{
    struct file_row *row = LIKELY(node) ? atomic_load_explicit(&node->value, memory_order_acquire) : NULL;
    if (UNLIKELY(!row || __atomic_load_n(&row->image, __ATOMIC_ACQUIRE) != files.image))
        row = node ? file_row_add(node) : NULL;
    return row && row->counters ? row : NULL;
}

static inline void file_row_count(struct file_row *row, unsigned counter, uint64_t amount)
{
    if (*files.is_single_threaded)
        row->counters[counter] += amount;
    else
        __atomic_fetch_add(&row->counters[counter], amount, __ATOMIC_RELAXED);
}

static inline void file_row_spend(struct path_node *node, struct file_row *row, struct file_call call)
{
    file_row_count(row, call.time, call.ticks);
    row->undrawn_ticks += call.ticks; // a race loses a little, which only moves a draw
    bool is_first =
        call.fd >= 0 && (!row->is_described || (call.time < FILE_METADATA_TIME && !row->has_moved_bytes));
    if (UNLIKELY(row->undrawn_ticks >= row->due_ticks || is_first))
        file_row_draw(node, row, call);
}

// Cores' clocks may differ a little, and a thread can move.
static inline uint64_t ticks_since(uint64_t start)
{
    int64_t ticks = (int64_t)(ticks_now() - start);
    return (uint64_t)MAX(ticks, 0);
}

struct transfer {
    int fd;
    bool is_write;
    bool is_unaccounted; // see FILE_RECEIVED_BYTES
    size_t asked_bytes;
    long result;
};

static inline __attribute__((always_inline)) void count_transfer(struct transfer transfer, uint64_t ticks)
{
    struct path_node *node = descriptor_place(transfer.fd).node;
    struct file_row *row = file_row_of(node);
    if (UNLIKELY(!row))
        return;
    unsigned time = transfer.is_write ? FILE_WRITE_TIME : FILE_READ_TIME, size_class = 0;
    for (unsigned i = 0; i < FILE_SIZE_CLASSES - 1; i++)
        size_class += transfer.asked_bytes >= file_size_limits[i];
    file_row_count(row, time + FILE_READS + size_class, 1);
    if (LIKELY(transfer.result >= 0))
        file_row_count(row, time + FILE_READ_BYTES, (uint64_t)transfer.result);
    else if (errno != EAGAIN && errno != EINTR)
        file_row_count(row, FILE_FAILURES, 1);
    if (transfer.is_unaccounted && transfer.result > 0)
        file_row_count(row, transfer.is_write ? FILE_SENT_BYTES : FILE_RECEIVED_BYTES,
                       (uint64_t)transfer.result);
    file_row_spend(node, row, (struct file_call){ticks, transfer.fd, time});
}

// A call that moves no bytes. It adds 1 to `counter`, unless that is FILE_METADATA_TIME.
void count_call(struct path_place place, int fd, enum file_counter counter, bool has_failed, uint64_t ticks);

// The same for one that was given a path. `fd` is the descriptor that it opened, or negative.
struct path_call {
    int folder; // a descriptor, or AT_FDCWD
    const char *path;
    enum file_counter counter;
    bool is_written;
};

void count_path_call(struct path_call call, int fd, bool has_failed, uint64_t ticks);

// Makes the call that closes `fd`, and counts it.
int count_close(int fd, int (*close_it)(void *), void *subject);
