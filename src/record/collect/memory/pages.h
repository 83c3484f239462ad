// How much of a range of addresses is resident, by /proc/PID/pagemap. Reading all of that takes 5 ms a GiB,
// so a large range is judged through small windows.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pagemap {
    int fd;
    uint64_t page_bytes;
    uint64_t grain_bytes; // between two windows, unless the range is vast
};

// In bytes.
struct pages {
    double own;    // of no file, and mapped once
    double common; // of no file either: shared since a fork, or the zero page where the process has only read
    double file;   // or of shared memory
};

// False if the process does not let us look.
bool pagemap_open(struct pagemap *map, uint32_t pid, uint32_t tid, uint64_t grain_bytes);
void pagemap_close(struct pagemap *map);

struct pages pagemap_weigh(const struct pagemap *map, uint64_t start, uint64_t end);

static inline void pages_add(struct pages *sum, struct pages more, double times)
{
    sum->own += more.own * times;
    sum->common += more.common * times;
    sum->file += more.file * times;
}
