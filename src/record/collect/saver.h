// Brings a rank's bytes to its file on a worker, and to another place if that file's disk hangs at the end.
#pragma once

#include "core/worker.h"
#include "profile/folder/store.h"

// After a job's end, a disk that gives no sign of life for this long is not waited for. The places that are
// tried next get less.
enum { DISK_PATIENCE_S = 5, SPARE_PATIENCE_S = 2 };

// All the ranks of a collector share these. Each spare place has its own, since it may hang too.
struct saver_workers {
    struct worker usual, spare[STORE_PLACES];
};

struct saver {
    struct saver_workers *workers;
    struct backup backup;
    size_t size;
    struct saved_file *file, *first_file;
    char *folder;        // where the file was after the last write; or null
    char *trouble;       // as in a store; the caller may take it
    bool follows_launch; // see store_follow_launch
    bool is_ending;      // the job has ended, so each write may be the last
    bool has_given_up;   // on a file whose worker still uses the saver, which must then stay in memory
};

// Takes over the store.
void saver_open(struct saver *saver, struct saver_workers *workers, const struct store *store);
void saver_close(struct saver *saver);

void saver_append(struct saver *saver, const void *bytes, size_t size);

// Takes the result of a write, and starts the next. True if there is nothing left to wait for.
// If `is_overdue`, the first file is given up although its disk is only slow.
bool saver_advance(struct saver *saver, bool is_overdue);
