#include "record/collect/memory/pages.h"

#include "base/hash.h"
#include "core/file.h"
#include "record/system/procfs.h"

#include <math.h>
#include <unistd.h>

enum { WHOLE_PAGES = 128, WINDOW_PAGES = 16, FIRST_WINDOWS = 128, MOST_MORE_WINDOWS = 256 };

// See the kernel's Documentation/admin-guide/mm/pagemap.rst.
#define PAGE_PRESENT (1ULL << 63)
#define PAGE_OF_FILE (1ULL << 61)
#define PAGE_EXCLUSIVE (1ULL << 56)

bool pagemap_open(struct pagemap *map, uint32_t pid, uint32_t tid, uint64_t grain_bytes)
{
    uint64_t page_bytes = (uint64_t)getpagesize();
    *map = (struct pagemap){proc_open(pid, tid, "pagemap"), page_bytes,
                            MAX(grain_bytes, WHOLE_PAGES * page_bytes)};
    return map->fd >= 0;
}

void pagemap_close(struct pagemap *map)
{
    fd_close(&map->fd);
}

// The share of each kind among those pages.
static struct pages look(const struct pagemap *map, uint64_t first_page, uint64_t count)
{
    uint64_t entries[WHOLE_PAGES];
    ssize_t size = pread(map->fd, entries, count * sizeof *entries, (off_t)(first_page * sizeof *entries));
    struct pages shares = {0};
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *entries; i++) {
        double *share = entries[i] & PAGE_OF_FILE     ? &shares.file
                        : entries[i] & PAGE_EXCLUSIVE ? &shares.own
                                                      : &shares.common;
        *share += entries[i] & PAGE_PRESENT ? 1 / (double)count : 0;
    }
    return shares;
}

struct window {
    uint64_t page;
    struct pages shares;
};

static struct window window_at(const struct pagemap *map, uint64_t page)
{
    return (struct window){page, look(map, page, WINDOW_PAGES)};
}

static bool is_empty(struct pages shares)
{
    return shares.own + shares.common + shares.file == 0;
}

// Arrays are mostly filled from one end, so where two windows differ, the edge between them is sought.
static void add_between(const struct pagemap *map, struct window a, struct window b, int *windows_left,
                        struct pages *sum)
{
    uint64_t pages = b.page - a.page;
    double change = fabs(a.shares.own - b.shares.own) + fabs(a.shares.common - b.shares.common) +
                    fabs(a.shares.file - b.shares.file);
    bool is_edge = change > 0.5 || is_empty(a.shares) != is_empty(b.shares);
    if (is_edge && pages * map->page_bytes > map->grain_bytes / 2 && --*windows_left > 0) {
        struct window middle = window_at(map, a.page + pages / 2);
        add_between(map, a, middle, windows_left, sum);
        add_between(map, middle, b, windows_left, sum);
    } else {
        pages_add(sum, a.shares, (double)pages / 2);
        pages_add(sum, b.shares, (double)pages / 2);
    }
}

struct pages pagemap_weigh(const struct pagemap *map, uint64_t start, uint64_t end)
{
    struct pages bytes = {0}, sum = {0};
    if (start >= end || end > INT64_MAX)
        return bytes;
    uint64_t first = start / map->page_bytes, count = (end - 1) / map->page_bytes - first + 1;
    if (count <= WHOLE_PAGES) {
        pages_add(&bytes, look(map, first, count), (double)(end - start));
        return bytes;
    }
    // The windows are unevenly spaced, lest they keep step with the rows of a matrix.
    uint64_t steps = MIN((end - start) / map->grain_bytes + 1, FIRST_WINDOWS), span = count - WINDOW_PAGES;
    int windows_left = MOST_MORE_WINDOWS;
    struct window before = window_at(map, first);
    for (uint64_t i = 1; i <= steps; i++) {
        uint64_t shift = i < steps ? hash_mix(first, i) % (span / steps / 2) : 0;
        struct window next = window_at(map, first + span * i / steps - shift);
        add_between(map, before, next, &windows_left, &sum);
        before = next;
    }
    pages_add(&bytes, sum, (double)(end - start) / (double)span);
    return bytes;
}
