// A perf event on a thread of another process. At each period of the thread's CPU time, the kernel copies its
// registers and the top of its stack into a ring. The thread gets no signal and is never stopped, and the
// event ends with the process that opened it. The formats are in perf_event_open(2).
#pragma once

#include "unwind/registers.h"

enum {
    TAP_RECORD_BYTES = 16 << 10,
    TAP_SMALL_RING_BYTES = 4 * TAP_RECORD_BYTES,
    TAP_LARGE_RING_BYTES = 16 * TAP_RECORD_BYTES,
};

struct tap {
    int fd;                            // readable when there is a new record
    struct perf_event_mmap_page *page; // null if it is not open; the ring follows it
    bool misses_system_time;           // as it does for an ordinary user
    uint64_t period_ns;
};

// Zero, or a negative errno: -ENOMEM if no more memory may be locked, and -EMFILE if too many are open.
int tap_open(struct tap *tap, uint32_t tid, uint64_t period_ns, size_t ring_bytes);
bool tap_lacks_room(int rc); // either of those
size_t tap_count(void);
void tap_close(struct tap *tap);
void tap_set_period(struct tap *tap, uint64_t period_ns);

enum tap_news { TAP_OTHER, TAP_SAMPLE, TAP_NEW_TASK, TAP_NEW_CODE, TAP_EXEC, TAP_EXIT };

struct tap_record {
    enum tap_news news;
    uint64_t time_ns;    // of a sample or a new task
    uint32_t pid, tid;   // of a new task
    uint64_t start, end; // of a file's code that was mapped

    uint32_t cpu;
    struct registers registers;
    struct cursor stack; // from the stack pointer up; it lasts until tap_drop
    bool has_whole_stack;

    size_t size;
    uint64_t copy[TAP_RECORD_BYTES / sizeof(uint64_t)]; // of one that wraps round the ring's end
};

bool tap_has_news(const struct tap *tap);

// Reads the oldest record, and leaves it there. False if there is none.
bool tap_peek(const struct tap *tap, struct tap_record *record);
void tap_drop(struct tap *tap, const struct tap_record *record);
