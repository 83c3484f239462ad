// The constants of the file format, which docs/dev/format.md describes.
#pragma once

#include <stdint.h>

#define FORMAT_MAGIC "sonde\r\n\x1a"
#define FORMAT_FILE_PREFIX "rank-"
#define FORMAT_FILE_SUFFIX ".prof"
#define FORMAT_FILE_NAME FORMAT_FILE_PREFIX "%u" FORMAT_FILE_SUFFIX
#define FORMAT_FILE_PATTERN FORMAT_FILE_PREFIX "*" FORMAT_FILE_SUFFIX
#define FORMAT_FOLDER_SUFFIX ".sonde"
#define FORMAT_MERGED_FILE "merged.prof"
#define FORMAT_REPORTED_FILE ".reported"
#define FORMAT_LAUNCH_FILE "launch"
// An empty chunk, which ends the file of a launched rank, so that one can see at a glance that it is done.
#define FORMAT_SEAL "\0\0\xff\x12\xd9\x41"

enum {
    FORMAT_MAGIC_BYTES = 8,
    FORMAT_SEAL_BYTES = 6,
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
