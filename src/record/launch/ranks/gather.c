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
enum { LATE_HOST_MS = 5000 };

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

static bool gather(const char *folder, uint32_t size, uint64_t appear_by_ns, uint64_t deadline_ns)
{
    useconds_t pause_us = FIRST_PAUSE_US;
    for (uint32_t rank = 0; !size || rank < size;) {
        if (clock_ns(CLOCK_MONOTONIC) >= deadline_ns)
            return false;
        enum progress progress = progress_of(folder, rank);
        if (progress == FILE_ABSENT && !size && clock_ns(CLOCK_MONOTONIC) >= appear_by_ns)
            break;
        if (progress == FILE_SEALED) {
            rank++;
            continue;
        }
        usleep(pause_us);
        pause_us = MIN(2 * pause_us, LONGEST_PAUSE_US);
    }
    return true;
}

bool gather_ranks(const char *folder, uint32_t size, uint64_t deadline_ns)
{
    return gather(folder, size, 0, deadline_ns);
}

void gather_others(const char *folder, const struct placement *place, uint64_t deadline_ns)
{
    gather(folder, place->size, place->start_ns + GATHER_MS * NS_PER_MS, deadline_ns);
}

static bool has_rank_before(const char *folder, uint32_t rank)
{
    for (uint32_t other = 0; other < rank; other++)
        if (progress_of(folder, other ? rank - other : 0) != FILE_ABSENT)
            return true;
    return false;
}

// A host's ranks start together, but the launcher may reach another host seconds later.
bool gather_is_first(const char *folder, const struct placement *place, uint64_t end_ns)
{
    if (!place->rank || (!place->has_all_here && end_ns < place->start_ns + LATE_HOST_MS * NS_PER_MS))
        return false;
    for (useconds_t pause_us = FIRST_PAUSE_US; !has_rank_before(folder, place->rank);
         pause_us = MIN(2 * pause_us, LONGEST_PAUSE_US)) {
        if (clock_ns(CLOCK_MONOTONIC) >= place->start_ns + GATHER_MS * NS_PER_MS)
            return true;
        usleep(pause_us);
    }
    return false;
}

struct error *gather_read(const char *folder, uint64_t end_ns, struct profile **profile)
{
    uint64_t deadline_ns =
        MAX(end_ns + READ_BY_MS * NS_PER_MS, clock_ns(CLOCK_MONOTONIC) + LEAST_READING_MS * NS_PER_MS);
    struct error *err = profile_read_until(folder, deadline_ns, profile);
    if (!err && (*profile)->live_ranks.count)
        VEC_PUSH(
            &(*profile)->problems,
            text_format("some ranks have not ended yet. When they have, run `sonde report %s`.", folder));
    return err;
}
