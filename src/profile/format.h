// The constants of the file format, which docs/format.md describes.
#pragma once

#include <stdint.h>

#define FORMAT_MAGIC "sonde\r\n\x1a"
#define FORMAT_FILE_PREFIX "rank-"
#define FORMAT_FILE_SUFFIX ".prof"
#define FORMAT_FOLDER_SUFFIX ".sonde"

enum {
    FORMAT_MAGIC_BYTES = 8,
    FORMAT_VERSION = 1,
    FORMAT_MAX_CHUNK_BYTES = 16 << 20, // before compression
    FORMAT_MAX_STRING_BYTES = 4 << 20,
    FORMAT_MAX_FILE_BYTES = 1 << 30, // on disk, and again when decompressed
    FORMAT_MAX_STACK_DEPTH = 8192,
};

static inline uint64_t zigzag_encode(uint64_t change)
{
    return change << 1 ^ -(change >> 63);
}

static inline uint64_t zigzag_decode(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}
