#pragma once

#include <link.h>
#include <stdint.h>

// Has the C library's streams count their system calls. Returns that library, or null if it is not glibc.
const struct link_map *streams_watch(uint64_t page_bytes);
