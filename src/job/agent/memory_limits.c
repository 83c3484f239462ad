#include "job/agent/memory_limits.h"

#include "job/agent/agent.h"
#include "job/probe/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

// From the linker.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

enum { MOST_MAPPINGS = 384, SMALLEST_HUGE_PAGE_BYTES = 2 << 20 };

struct range {
    uint64_t start, end;
};

// What limits_map has made, with the guards.
static _Atomic uint32_t mapped_count;

static struct range *mapped_range(uint32_t index)
{
    static struct range first; // most processes need no other
    static LARGE_BSS struct range others[MOST_MAPPINGS - 1];
    return index ? &others[index - 1] : &first;
}

static atomic_bool has_locked;

uint64_t limits_soft(int resource)
{
    struct rlimit limit = {RLIM_INFINITY};
    SYSCALL(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

uint64_t limits_memory_share(void)
{
    enum { SHARES = 32 };
    return MIN(limits_soft(RLIMIT_AS), limits_soft(RLIMIT_DATA)) / SHARES;
}

void limits_fit_channel(void)
{
    channel_narrow(&agent.channel, channel_blocks_within(limits_soft(RLIMIT_AS)), agent_auxiliary(AT_PAGESZ));
}

static int after_limiting(int resource, int result)
{
    if (result == 0 && resource == RLIMIT_AS && agent_is_on())
        limits_fit_channel();
    return result;
}

#define DEFINE_LIMITERS(suffix)                                                                             \
    EXPORT int setrlimit##suffix(__rlimit_resource_t resource, const struct rlimit##suffix *limit)          \
    {                                                                                                       \
        return after_limiting((int)resource, NEXT(setrlimit##suffix)(resource, limit));                     \
    }                                                                                                       \
    EXPORT int prlimit##suffix(pid_t pid, __rlimit_resource_t resource, const struct rlimit##suffix *limit, \
                               struct rlimit##suffix *old)                                                  \
    {                                                                                                       \
        return after_limiting((int)resource, NEXT(prlimit##suffix)(pid, resource, limit, old));             \
    }
DEFINE_LIMITERS()
DEFINE_LIMITERS(64)

long limits_map(size_t size)
{
    long guard = SYSCALL(mmap, NULL, GUARD_BYTES + size, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (syscall_failed(guard))
        return guard;
    if (has_locked)
        SYSCALL(munlock, guard, GUARD_BYTES + size);
    long memory = guard + GUARD_BYTES, rc = SYSCALL(mprotect, memory, size, PROT_READ | PROT_WRITE);
    uint32_t index = rc < 0 ? MOST_MAPPINGS : mapped_count++;
    if (index >= MOST_MAPPINGS) {
        SYSCALL(munmap, guard, GUARD_BYTES + size);
        return rc < 0 ? rc : -ENOMEM;
    }
    // One touch would fill a whole huge page. From Linux 6.7, MAP_STACK rules that out too: see mmap(2).
    if (size >= SMALLEST_HUGE_PAGE_BYTES)
        SYSCALL(madvise, memory, size, MADV_NOHUGEPAGE);
    *mapped_range(index) = (struct range){(uint64_t)guard, (uint64_t)memory + size};
    return memory;
}

// A pass over the process's mappings.
struct survey {
    long fd;
    enum { ADDS_UP, LOCKS, LOCKS_ON_FAULT } task;
    uint64_t job_bytes;
};

static void take_part(struct survey *survey, struct range range, bool is_ours)
{
    if (range.start >= range.end)
        return;
    void *start = (void *)range.start;
    size_t size = range.end - range.start;
    if (survey->task == ADDS_UP)
        survey->job_bytes += is_ours ? 0 : size;
    else if (is_ours)
        SYSCALL(munlock, start, size);
    else if (survey->task == LOCKS)
        SYSCALL(mlock, start, size);
    else
        SYSCALL(mlock2, start, size, MLOCK_ONFAULT);
}

// Of two ranges of ours, the one that comes first in `rest`.
static struct range first_in(struct range rest, struct range found, struct range ours)
{
    uint64_t page_mask = agent_auxiliary(AT_PAGESZ) - 1;
    ours = (struct range){MAX(ours.start, rest.start), MIN((ours.end + page_mask) & ~page_mask, rest.end)};
    return ours.start < ours.end && ours.start < found.start ? ours : found;
}

// The kernel joins neighbours of one kind, so a mapping can be part ours.
static void take_mapping(struct survey *survey, struct range rest)
{
    while (rest.start < rest.end) {
        struct range ours =
            rest.start == (uint64_t)agent.channel.header ? rest : (struct range){rest.end, rest.end};
        ours = first_in(rest, ours, (struct range){(uint64_t)__ehdr_start, (uint64_t)_end});
        for (uint32_t i = 0; i < MIN(mapped_count, MOST_MAPPINGS); i++)
            ours = first_in(rest, ours, *mapped_range(i));
        take_part(survey, (struct range){rest.start, ours.start}, false);
        take_part(survey, ours, true);
        rest.start = ours.end;
    }
}

// Each line starts with "START-END ", in hex.
static void survey_mappings(struct survey *survey)
{
    char text[512] = "";
    uint64_t bounds[2] = {0};
    size_t field = 0;
    SYSCALL(lseek, survey->fd, 0, SEEK_SET);
    for (long size; (size = SYSCALL(read, survey->fd, text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + size; at++) {
            if (*at == '\n') {
                if (bounds[0] <= INT64_MAX) // not the kernel's own page
                    take_mapping(survey, (struct range){bounds[0], bounds[1]});
                bounds[0] = bounds[1] = field = 0;
            } else if (*at == '-' || *at == ' ') {
                field++;
            } else if (field < COUNT_OF(bounds)) {
                bounds[field] = bounds[field] << 4 | (uint64_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
            }
        }
    }
}

// The kernel would fill all our pages, and hold them against the limit. So it is asked only to mark them,
// which tells whether that is allowed, and then the job's mappings are locked one by one.
static int lock_job(struct survey *survey, int flags)
{
    int saved_errno = errno;
    if (NEXT(mlockall)(flags | MCL_ONFAULT) == 0) {
        // A sanitizer only pretends, since its shadow would fill any machine.
        if (SYSCALL(msync, agent.channel.header, 1, MS_INVALIDATE) != -EBUSY)
            return 0;
    } else if (errno == ENOMEM) {
        survey_mappings(survey);
        if (survey->job_bytes > limits_soft(RLIMIT_MEMLOCK))
            return -1;
        SYSCALL(munlockall);
    } else {
        return NEXT(mlockall)(flags);
    }
    if (flags & MCL_FUTURE)
        SYSCALL(mlockall, flags & ~MCL_CURRENT);
    survey->task = flags & MCL_ONFAULT ? LOCKS_ON_FAULT : LOCKS;
    survey_mappings(survey);
    errno = saved_errno;
    return 0;
}

EXPORT int mlockall(int flags)
{
    has_locked = true;
    struct survey survey = {.fd = -1};
    if (agent.channel.header && flags & MCL_CURRENT)
        survey.fd = SYSCALL(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (survey.fd < 0)
        return NEXT(mlockall)(flags);
    int result = lock_job(&survey, flags);
    SYSCALL(close, survey.fd);
    return result;
}
