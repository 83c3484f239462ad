// /tmp/perf-PID.map, to which a compiler inside a process appends "START SIZE NAME" for each function. See
// tools/perf/Documentation/jit-interface.txt in Linux.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PERF_MAP_PATH_BYTES = 32 };

void perf_map_path(uint32_t pid, char path[static PERF_MAP_PATH_BYTES]);

// It starts as zeros.
struct perf_map {
    uint64_t inode, offset; // how far it has been read
    uint64_t modified_ns;
};

// Whether there is more to read. A file that was replaced or cut short is read again from its start.
bool perf_map_has_grown(struct perf_map *map, const char *path);

// Returns how many bytes were read.
size_t perf_map_read(struct perf_map *map, const char *path, char *bytes, size_t size);
