// What the job counts of its use of files. Saved profiles hold these counters: add at the end.
#pragma once

#include "channel/records.h"

// Requests are classed by the size that was asked for: below each of these, and the rest.
enum { FILE_SIZE_CLASSES = 5 };
static const uint32_t file_size_limits[FILE_SIZE_CLASSES - 1] = {1 << 10, 16 << 10, 128 << 10, 1 << 20};

enum { FILE_SKETCH_HASHES = 8 };

// Of a TALLY_FILE, whose name is a path or a pattern (see channel/path_tree.h). In the channel, its key is
// unique in its image. The collector adds up all of a rank's under each name.
enum file_counter {
    FILE_READ_TIME,
    FILE_READ_BYTES,
    FILE_READS, // by class
    FILE_WRITE_TIME = FILE_READS + FILE_SIZE_CLASSES,
    FILE_WRITTEN_BYTES,
    FILE_WRITES,
    FILE_METADATA_TIME = FILE_WRITES + FILE_SIZE_CLASSES, // of opens, closes, look-ups and changes
    FILE_OPENS,
    FILE_LOOKUPS,
    FILE_CHANGES, // of a name or a length: unlink, rename, mkdir and their kin
    FILE_SYNC_TIME,
    FILE_SYNCS,
    FILE_FAILURES,       // each of which counts as a call too
    FILE_RECEIVED_BYTES, // the part of the bytes that /proc/PID/io leaves out, as it does for recv and splice
    FILE_SENT_BYTES,
    FILE_SUMS,
    FILE_DEVICE = FILE_SUMS, // major << 32 | minor; saved as the id of a struct file_system
    FILE_MODE,               // the bits of S_IFMT
    FILE_JOB_COUNTERS,

    // The collector's own.
    FILE_DISTINCT = FILE_JOB_COUNTERS, // files that were there
    FILE_MAPPED_BYTES,                 // that were brought in through mappings
    FILE_SKETCH, // the lowest of their paths' hashes, which tell whether two ranks used the same files
    FILE_COUNTERS = FILE_SKETCH + FILE_SKETCH_HASHES
};

#define FILE_JOB_FORMS "tsssssstsssssstssstssssll"
#define FILE_FORMS FILE_JOB_FORMS "ssllllllll"
_Static_assert(sizeof FILE_JOB_FORMS - 1 == FILE_JOB_COUNTERS && sizeof FILE_FORMS - 1 == FILE_COUNTERS, "");

// Of a TALLY_FILE_SITE: one stack that used the file. In the channel it has the key of the file's tally,
// and in a profile its name. Calls are drawn by their time, so that a stack is walked for few of them.
enum file_site_counter {
    FILE_SITE_TIME,    // since the draw before
    FILE_SITE_LARGEST, // file that was read there, in bytes
    FILE_SITE_COUNTERS
};

#define FILE_SITE_FORMS "tl"

// A path that exists, and may be new to the rank.
struct file_record {
    struct record record;
    uint32_t key;  // of its tally
    uint32_t zero; // padding
    uint64_t path_hash;
};

// A longer RECORD_FILE, for a mapping that is about to go. It has no hash.
struct mapping_record {
    struct file_record file;
    uint64_t inode, mapped_kib; // the pages that its faults brought in
    uint64_t own_read_bytes;    // what the agent read to learn that, which the kernel counts as the job's
};

// The names of what has no path.
#define FILE_NAME_PIPE "[pipe]"
#define FILE_NAME_SOCKET "[socket]"
#define FILE_NAME_TERMINAL "[terminal]"
#define FILE_NAME_EVENTS "[events]" // eventfd, timerfd, inotify and the like
#define FILE_NAME_UNKNOWN "[unknown]"
