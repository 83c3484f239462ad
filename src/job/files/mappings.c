// Counts the pages that faults brought in from a mapped file, just before the mapping goes. The collector's
// polls see only the mappings that last, but they also serve a killed job, and those that are left out here.
#include "base/syscall.h"
#include "job/files/count.h"
#include "job/files/files.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { MOST_MAPPINGS = 256, FREE_US = 20000, TIME_SHARE = 100, PAGES_A_US = 200 };

struct mapping {
    uint64_t start, end; // the end is 0 in a free slot
    uint64_t inode;
    struct path_node *node;
};

// Changed under the lock.
static struct {
    _Atomic unsigned count; // of the slots up to the last that is in use
    uint64_t first_ticks, spent_ticks;
} mappings;
static LARGE_BSS struct mapping slots[MOST_MAPPINGS];

// A job may map a huge file again for each batch.
static bool can_afford(uint64_t bytes)
{
    uint64_t us = ticks_in_about_a_microsecond();
    uint64_t earned = mappings.first_ticks ? ticks_since(mappings.first_ticks) / TIME_SHARE : 0;
    return mappings.spent_ticks + bytes / files.page_bytes / PAGES_A_US * us <= FREE_US * us + earned;
}

static void tell(uint32_t key, uint64_t inode, uint64_t bytes, uint64_t own_read_bytes)
{
    struct mapping_record *record = files.agent->reserve(RECORD_FILE, sizeof *record);
    if (!record)
        return;
    record->file.key = key;
    record->inode = inode;
    record->mapped_kib = bytes >> 10;
    record->own_read_bytes = own_read_bytes;
    files.agent->commit(&record->file.record);
}

// Under the lock. A page has bit 63 if it is present, and bit 61 unless it is a private copy
// (proc_pid_pagemap(5)).
static uint64_t resident_bytes(struct mapping mapping)
{
    static LARGE_BSS uint64_t entries[2048];
    const uint64_t wanted = 1ULL << 63 | 1ULL << 61;
    long fd = SYSCALL(openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    uint64_t pages = 0, end = (mapping.end + files.page_bytes - 1) / files.page_bytes;
    uint64_t first = mapping.start / files.page_bytes;
    tell(UINT32_MAX, 0, 0,
         (end - first) * sizeof *entries); // before a poll can take it for the job's reading
    for (uint64_t page = first; page < end; page += COUNT_OF(entries)) {
        long size = SYSCALL(pread64, fd, entries, MIN(end - page, COUNT_OF(entries)) * sizeof *entries,
                            page * sizeof *entries);
        for (long i = 0; i < size / (long)sizeof *entries; i++)
            pages += (entries[i] & wanted) == wanted;
    }
    SYSCALL(close, fd);
    return pages * files.page_bytes;
}

static bool overlaps(const struct mapping *mapping, uint64_t start, size_t size)
{
    return start < mapping->end && (mapping->start < start || mapping->start - start < size);
}

// All of it is counted and forgotten, even if a part stays.
static void settle(struct mapping *slot, uint64_t start, size_t size)
{
    uint64_t start_ticks = ticks_now(), bytes = 0;
    struct files_lock lock = files_lock();
    struct mapping mapping = *slot;
    if (lock.is_held && overlaps(slot, start, size)) {
        slot->end = 0;
        while (mappings.count && !slots[mappings.count - 1].end)
            mappings.count--;
        bytes = can_afford(mapping.end - mapping.start) ? resident_bytes(mapping) : 0;
        mappings.spent_ticks += ticks_since(start_ticks);
    }
    files_unlock(&lock);
    struct file_row *row = bytes ? file_row_of(mapping.node) : NULL;
    if (row)
        tell(row->key, mapping.inode, bytes, 0);
}

void files_unmapping(const void *start, size_t size)
{
    for (unsigned i = 0; files.image && i < mappings.count; i++)
        if (overlaps(&slots[i], (uint64_t)start, size))
            settle(&slots[i], (uint64_t)start, size);
}

void files_mapped(const void *start, size_t size, int fd)
{
    files_unmapping(start, size); // what went unseen
    struct path_node *node = files.image && can_afford(size) ? descriptor_place(fd).node : NULL;
    if (!node || !node->parent || node->flags & (PATH_SYSTEM | PATH_PACKAGES))
        return;
    uint64_t start_ticks = ticks_now();
    struct statx file = {0};
    SYSCALL(statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO | STATX_NLINK, &file);
    AUTO(files_unlock)
    struct files_lock lock = S_ISREG(file.stx_mode) && file.stx_nlink ? files_lock() : (struct files_lock){0};
    if (!lock.is_held)
        return;
    unsigned i = 0;
    while (i < MOST_MAPPINGS && slots[i].end)
        i++;
    if (i < MOST_MAPPINGS) {
        slots[i] = (struct mapping){(uint64_t)start, (uint64_t)start + size, file.stx_ino, node};
        mappings.count = MAX(mappings.count, i + 1);
    }
    mappings.first_ticks = mappings.first_ticks ?: start_ticks;
    mappings.spent_ticks += ticks_since(start_ticks);
}
