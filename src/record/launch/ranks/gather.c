#include "record/launch/ranks/gather.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "profile/folder/claim.h"
#include "profile/format.h"
#include "profile/read.h"

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

enum { FIRST_PAUSE_US = 1000, LONGEST_PAUSE_US = 50000, READ_BY_MS = 1500, LEAST_READING_MS = 250 };

enum progress { FILE_ABSENT, FILE_GROWING, FILE_SEALED };

// Opened afresh each time, which is what makes NFS look for another host's writes.
static enum progress progress_of(const char *folder, uint32_t rank)
{
    AUTO(text_free) char *path = text_format("%s/" FORMAT_FILE_NAME, folder, rank);
    AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return FILE_ABSENT;
    return rank_file_is_sealed(fd) ? FILE_SEALED : FILE_GROWING;
}

void gather_ranks(const char *folder, uint32_t size, uint64_t deadline_ns)
{
    useconds_t pause_us = FIRST_PAUSE_US;
    for (uint32_t rank = 0; (!size || rank < size) && clock_ns(CLOCK_MONOTONIC) < deadline_ns;) {
        enum progress progress = progress_of(folder, rank);
        if (progress == FILE_ABSENT && !size)
            return;
        if (progress == FILE_SEALED) {
            rank++;
            continue;
        }
        usleep(pause_us);
        pause_us = MIN(2 * pause_us, LONGEST_PAUSE_US);
    }
}

struct error *gather_read(const char *folder, uint64_t end_ns, struct profile **profile)
{
    uint64_t deadline_ns =
        MAX(end_ns + READ_BY_MS * NS_PER_MS, clock_ns(CLOCK_MONOTONIC) + LEAST_READING_MS * NS_PER_MS);
    struct error *err = profile_read_until(folder, deadline_ns, profile);
    if (!err && (*profile)->live_ranks.count)
        VEC_PUSH(&(*profile)->problems,
                 text_format("some ranks have yet to end. When they have, run `sonde report %s`.", folder));
    return err;
}
