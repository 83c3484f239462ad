// Memory that one process has mapped more than once, as a mirrored ring buffer or Java's ZGC does. The kernel
// adds such a page to the resident size once for each mapping (Documentation/filesystems/proc.rst).
#pragma once

#include <stdint.h>

struct aliases {
    uint64_t mapped_kib;   // of address space that repeats other mappings
    uint64_t resident_kib; // by which the resident size is too high
};

// From the text of /proc/PID/smaps, or of /proc/PID/maps, which is far cheaper but gives only the first.
struct aliases aliases_parse(const char *text);
