#include "job/agent/memory/peak.h"

#include "base/clock.h"
#include "job/agent/agent.h"
#include "job/agent/float_state.h"
#include "job/agent/memory/table.h"
#include "job/agent/sample.h"

#include <elf.h>
#include <string.h>
#include <sys/resource.h>

enum {
    LEAST_PEAK_BYTES = 32 << 20,
    LEAST_STEP_BYTES = 4 << 20,
    STEPS_PER_DOUBLING = 40,
    WINDOWS = 256, // through which all the process's pages are looked at
    MOST_WINDOWS_PER_BLOCK = 64,
    WINDOW_PAGES = 8,
    MOST_PAGES_A_CALL = 1024,
    MOST_PROBES = 16,
};

static _Atomic uint64_t next_peak_bytes = LEAST_PEAK_BYTES;

// For pages of no file, mincore(2) says whether they are mapped. A block too small to look at counts whole.
static float resident_share(uint64_t address, uint64_t size, uint64_t peak_bytes)
{
    uint64_t page_bytes = agent_auxiliary(AT_PAGESZ), window_bytes = WINDOW_PAGES * page_bytes;
    uint64_t windows = MIN(size / MAX(peak_bytes / WINDOWS, window_bytes), MOST_WINDOWS_PER_BLOCK);
    if (!windows)
        return 1;
    // A call costs far more than a page, so all pages are looked at if that takes no more calls.
    uint64_t calls = size / page_bytes / MOST_PAGES_A_CALL + 1, window_pages = WINDOW_PAGES, present = 0;
    if (calls <= windows) {
        windows = calls;
        window_pages = size / page_bytes / calls;
    }
    for (uint64_t i = 0; i < windows; i++) {
        uint8_t pages[MOST_PAGES_A_CALL] = {0};
        uint64_t middle = address + size / windows * i + size / windows / 2,
                 bytes = window_pages * page_bytes;
        if (SYSCALL(mincore, (middle - bytes / 2) & -page_bytes, bytes, pages) == 0)
            for (size_t page = 0; page < window_pages; page++)
                present += pages[page] & 1;
    }
    return (float)present / (float)(windows * window_pages);
}

// The first line takes those for which there is no room.
static struct peak_line *line_for(struct peak_record *record, const struct block *block)
{
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        struct peak_line *line = &record->lines[1 + (block->stack / 2 + probe) % (PEAK_MOST_LINES - 1)];
        if (!line->allocated_bytes)
            *line = (struct peak_line){block->stack, block->is_mapping};
        if (line->stack == block->stack)
            return line;
    }
    return record->lines;
}

static void add_block(void *context, uint64_t address, const struct block *block)
{
    struct peak_record *record = context;
    struct peak_line *line = line_for(record, block);
    float share = resident_share(address, block->size, record->peak_bytes);
    line->allocated_bytes += (uint64_t)((float)block->size * block->multiple) ?: 1;
    float bytes = (float)(block->size + block->overhead_bytes) * block->multiple * share;
    line->resident_bytes += (uint64_t)bytes;
    line->variance += block_variance(block, bytes);
}

static void tell(void *peak_bytes)
{
    struct thread *thread = this_thread;
    struct peak_record *record = agent_reserve(&thread->writer, RECORD_PEAK, sizeof *record);
    if (!record)
        return;
    record->peak_bytes = *(const uint64_t *)peak_bytes;
    memset(record->lines, 0, sizeof record->lines);
    AUTO(float_state_restore) struct float_state floats = float_state_hold();
    blocks_visit(add_block, record);
    agent_commit(&thread->writer, &record->record, thread->tid);
}

// For a thread, the peak is still the process's, and no other threads are visited (kernel/sys.c, getrusage).
static struct rusage own_usage(void)
{
    struct rusage usage = {0};
    SYSCALL(getrusage, RUSAGE_THREAD, &usage);
    return usage;
}

void peak_check(void)
{
    uint64_t next_bytes = next_peak_bytes;
    if (!agent.image || !block_totals.count || next_bytes == UINT64_MAX)
        return;
    uint64_t bytes = (uint64_t)own_usage().ru_maxrss * 1024;
    uint64_t step_bytes = MAX(bytes / STEPS_PER_DOUBLING, LEAST_STEP_BYTES);
    if (bytes >= next_bytes &&
        atomic_compare_exchange_strong(&next_peak_bytes, &next_bytes, bytes + step_bytes))
        sample_call_aside(tell, &bytes);
}

void peak_after_fork(void)
{
    if (block_totals.count)
        next_peak_bytes = UINT64_MAX;
}

// A fault can bring in a huge page, so the peak is the better measure while it rises. The first thread may
// have run for long before it is first asked.
struct touch_counts peak_count_touches(void)
{
    static __thread uint64_t faults_before;
    static _Atomic uint64_t peak_before, small_before;
    struct rusage usage = own_usage();
    uint64_t faults = (uint64_t)usage.ru_minflt, peak = (uint64_t)usage.ru_maxrss * 1024;
    uint64_t new_faults = faults_before || this_thread->tid != agent.pid ? since(faults_before, faults) : 0;
    faults_before = faults;
    if (!new_faults && peak_before)
        return (struct touch_counts){0};
    uint64_t small = block_totals.small_bytes,
             small_gain = since(atomic_exchange(&small_before, small), small);
    uint64_t gain = since(atomic_exchange(&peak_before, peak) ?: peak, peak);
    return (struct touch_counts){(uint32_t)new_faults, (uint32_t)(since(small_gain, gain) / 1024)};
}
