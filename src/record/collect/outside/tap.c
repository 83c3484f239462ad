#include "record/collect/outside/tap.h"

#include "core/file.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// What is left of a record holds the registers.
enum { STACK_BYTES = TAP_RECORD_BYTES - 512 };

// Rings count as the job's memory, and the profile needs descriptors too.
enum { MOST_TAPS = 256, MORE_TAPS_PER_CORE = 4, SPARE_DESCRIPTORS = 128 };

// A few rings would use up a smaller `ulimit -l`, so nothing is gained by sparing it.
enum { LEAST_SHARED_LIMIT_BYTES = 1 << 20 };

static struct {
    size_t count, locked_bytes;
} open_taps;

static rlim_t limit_of(int resource)
{
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

// All but the newest kernels add rings to the user's `locked_vm`, which the job's io_uring must keep below
// `ulimit -l`: see perf_mmap in kernel/events/core.c, and __io_account_mem in io_uring/rsrc.c. So a quarter
// is left free.
static bool may_lock(size_t bytes, bool is_large)
{
    rlim_t limit = limit_of(RLIMIT_MEMLOCK);
    return limit < LEAST_SHARED_LIMIT_BYTES ||
           open_taps.locked_bytes + bytes <= limit / 4 * (is_large ? 1 : 3);
}

static int open_event(uint32_t tid, uint64_t period_ns, bool misses_system_time)
{
    struct perf_event_attr attributes = {.size = PERF_ATTR_SIZE_VER3,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                                                        PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                         .sample_regs_user = MACHINE_PERF_REGISTERS,
                                         .sample_stack_user = STACK_BYTES,
                                         .exclude_kernel = misses_system_time,
                                         .task = 1,
                                         .mmap = 1,
                                         .comm = 1,
                                         .comm_exec = 1,
                                         .use_clockid = 1,
                                         .clockid = CLOCK_MONOTONIC,
                                         .watermark = 1,
                                         .wakeup_watermark = 1};
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

// A seccomp filter may kill whoever makes the call (seccomp(2)), so under one, a child tries it first.
static bool call_is_fatal(void)
{
    static int status = -1;
    if (status == -1 && prctl(PR_GET_SECCOMP) > 0) {
        pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_DUMPABLE, 0);
            _exit(open_event(0, UINT32_MAX, true) < 0);
        }
        if (child < 0 || waitpid(child, &status, 0) < 0)
            return true;
    }
    return status != -1 && WIFSIGNALED(status);
}

int tap_open(struct tap *tap, uint32_t tid, uint64_t period_ns, size_t ring_bytes)
{
    *tap = (struct tap){-1};
    if (call_is_fatal())
        return -EPERM;
    static size_t most_taps;
    most_taps = most_taps ?: MOST_TAPS + MORE_TAPS_PER_CORE * (size_t)get_nprocs_conf();
    if (open_taps.count >= most_taps)
        return -EMFILE;
    size_t bytes = (size_t)getpagesize() + ring_bytes;
    if (!may_lock(bytes, ring_bytes > TAP_SMALL_RING_BYTES))
        return -ENOMEM;
    *tap = (struct tap){open_event(tid, period_ns, false)};
    if (tap->fd < 0 && errno == EACCES)
        *tap = (struct tap){open_event(tid, period_ns, true), .misses_system_time = true};
    if (tap->fd < 0)
        return -errno;
    rlim_t most_fds = limit_of(RLIMIT_NOFILE);
    if ((rlim_t)tap->fd > most_fds - MIN(SPARE_DESCRIPTORS, most_fds / 2)) {
        fd_close(&tap->fd);
        return -EMFILE;
    }
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, tap->fd, 0);
    if (page == MAP_FAILED) {
        fd_close(&tap->fd);
        return -ENOMEM;
    }
    tap->page = page;
    tap->period_ns = period_ns;
    open_taps.count++;
    open_taps.locked_bytes += bytes;
    return 0;
}

bool tap_lacks_room(int rc)
{
    return rc == -ENOMEM || rc == -EMFILE;
}

size_t tap_count(void)
{
    return open_taps.count;
}

void tap_set_period(struct tap *tap, uint64_t period_ns)
{
    if (ioctl(tap->fd, PERF_EVENT_IOC_PERIOD, &period_ns) == 0)
        tap->period_ns = period_ns;
}

void tap_close(struct tap *tap)
{
    if (!tap->page)
        return;
    size_t bytes = tap->page->data_offset + tap->page->data_size;
    munmap(tap->page, bytes);
    open_taps.count--;
    open_taps.locked_bytes -= bytes;
    tap->page = NULL;
    fd_close(&tap->fd);
}

// Only 64-bit code can be walked. A thread of the kernel's, such as io_uring's, has no registers to give.
static enum tap_news read_sample(struct cursor in, struct tap_record *record)
{
    record->time_ns = cursor_uint(&in, 8);
    record->cpu = (uint32_t)cursor_uint(&in, 8);
    bool is_64_bit = cursor_uint(&in, 8) == PERF_SAMPLE_REGS_ABI_64;
    const uint64_t *registers = cursor_take(&in, REGISTER_COUNT * sizeof *registers);
    uint64_t room = cursor_uint(&in, 8);
    const void *stack = cursor_take(&in, room);
    uint64_t size = room ? cursor_uint(&in, 8) : 0;
    if (!is_64_bit || in.failed || size > room)
        return TAP_OTHER;
    registers_from_perf(&record->registers, registers);
    record->stack = cursor_over(stack, size);
    record->has_whole_stack = size < room;
    return record->registers.value[REGISTER_PC] ? TAP_SAMPLE : TAP_OTHER;
}

static enum tap_news read_new_task(struct cursor in, struct tap_record *record)
{
    record->pid = (uint32_t)cursor_uint(&in, 8); // each is followed by its parent's
    record->tid = (uint32_t)cursor_uint(&in, 8);
    record->time_ns = cursor_uint(&in, 8);
    return TAP_NEW_TASK;
}

// Memory of no file is named "//anon".
static enum tap_news read_new_code(struct cursor in, struct tap_record *record)
{
    cursor_take(&in, 8);
    record->start = cursor_uint(&in, 8);
    record->end = record->start + cursor_uint(&in, 8);
    cursor_take(&in, 8);
    const char *path = cursor_string(&in);
    return path[0] == '/' && path[1] != '/' ? TAP_NEW_CODE : TAP_OTHER;
}

static enum tap_news read_record(struct perf_event_header header, struct cursor in, struct tap_record *record)
{
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        return read_sample(in, record);
    case PERF_RECORD_FORK:
        return read_new_task(in, record);
    case PERF_RECORD_MMAP:
        return read_new_code(in, record);
    case PERF_RECORD_COMM:
        return header.misc & PERF_RECORD_MISC_COMM_EXEC ? TAP_EXEC : TAP_OTHER;
    default:
        return header.type == PERF_RECORD_EXIT ? TAP_EXIT : TAP_OTHER;
    }
}

bool tap_has_news(const struct tap *tap)
{
    return tap->page && __atomic_load_n(&tap->page->data_head, __ATOMIC_ACQUIRE) != tap->page->data_tail;
}

bool tap_peek(const struct tap *tap, struct tap_record *record)
{
    const struct perf_event_mmap_page *page = tap->page;
    if (!tap_has_news(tap))
        return false;
    const uint8_t *ring = (const uint8_t *)page + page->data_offset;
    size_t offset = page->data_tail % page->data_size, before_end = page->data_size - offset;
    const uint8_t *bytes = ring + offset;
    struct perf_event_header header;
    memcpy(&header, bytes, sizeof header);
    if (header.size < sizeof header || header.size > sizeof record->copy)
        return false;
    if (header.size > before_end) {
        bytes = memcpy(record->copy, bytes, before_end);
        memcpy((uint8_t *)record->copy + before_end, ring, header.size - before_end);
    }
    record->size = header.size;
    record->news =
        read_record(header, cursor_over(bytes + sizeof header, header.size - sizeof header), record);
    return true;
}

void tap_drop(struct tap *tap, const struct tap_record *record)
{
    __atomic_store_n(&tap->page->data_tail, tap->page->data_tail + record->size, __ATOMIC_RELEASE);
}
