// What the agent offers to the other libraries of sonde's inside the job, which measure calls and regions.
// Nothing here may be called from a signal handler, unless it says so.
//
// A program may bring the libsonde of another release. So members are only ever added, at the end of struct
// probe_api, and struct tally_request stays as it is. Any other change needs a new PROBE_API_VERSION, as does
// one to the tallies that libsonde makes. With another version, libsonde runs as it does without sonde.
#pragma once

#include "channel/records.h"

#include <stdbool.h>
#include <stddef.h>

enum { PROBE_API_VERSION = 1 };

// How much of struct probe_api a library needs: up to some member, or all.
#define PROBE_API_UP_TO(member) (offsetof(struct probe_api, member) + sizeof(void *))
#define PROBE_API_WHOLE sizeof(struct probe_api)

// What each counter of a tally is: one of these letters for each, in a string.
enum counter_form {
    COUNTER_SUM = 's',         // only grows; each slice gets the change
    COUNTER_TICKS = 't',       // the same, in the units of ticks_now; it is saved in nanoseconds
    COUNTER_LEVEL = 'l',       // such as a maximum; saved when it changes
    COUNTER_LEVEL_TICKS = 'm', // the same, in ticks
    COUNTER_OPEN_SINCE = 'o',  // 0, or the tick at which something began; a level of the nanoseconds since
};

static inline bool counter_is_sum(char form)
{
    return form == COUNTER_SUM || form == COUNTER_TICKS;
}

// Counters in the channel itself. Adding to one costs a store, and a job that is killed loses none.
struct tally_request {
    uint32_t kind;          // enum tally_kind
    uint32_t region;        // as in a sample
    uint64_t key;           // means what the kind says
    const char *name;       // or null
    const char *forms;      // of enum counter_form
    const uint64_t *frames; // the call site, as in struct trace; or null
    uint32_t frame_count;
    bool is_totals_only; // it need not be saved in each slice
};

struct rule; // in unwind/rule.h, which not every architecture has

// The agent exports it as `sonde_probe_api`. See job/probe/link.h.
struct probe_api {
    uint32_t version;    // PROBE_API_VERSION
    uint32_t size_bytes; // of the agent's struct

    // 0 while nothing is recorded. It changes in the child of a fork, whose tallies are then its parent's,
    // and must be left alone.
    const uint32_t *image;

    // Room for a record of the calling thread, or null. `commit` must follow at once.
    void *(*reserve)(enum record_type type, size_t size);
    void (*commit)(struct record *record);

    // Fills in the caller's stack, as in struct trace, and returns how many frames it has.
    uint32_t (*capture)(uint64_t *frames, uint32_t capacity);

    // New counters, all zero, that last as long as the image and are charged to the calling thread. One
    // thread at a time may write them. Null if there is no room, which the user is told.
    volatile uint64_t *(*tally)(const struct tally_request *request);

    // The id of the region that the calling thread is in, or 0.
    uint32_t (*region)(void);

    // From now on that id is at this address, which stays valid.
    void (*follow_region)(const uint32_t *id);

    // The calling thread's own pointer. While it is not null, each sample adds its nanoseconds there.
    // Null in a thread that is not sampled.
    volatile uint64_t *volatile *(*charged_counter)(void);

    // How to step from an address on the caller's stack to the frame above it.
    struct rule (*rule_at)(uint64_t address);

    // Far cheaper than `capture`: a number that is the same whenever the caller's innermost script frame is.
    // 0 if that cannot be told.
    uint64_t (*script_glance)(void);

    // Fills in where the return addresses of the caller's native stack lie, innermost first, and returns how
    // many there are; 0 if they cannot all be told.
    uint32_t (*find_returns)(const uint64_t **slots, uint32_t capacity);

    // For those to whom a call of `region` is too slow: where the calling thread keeps the address of that
    // id, or null.
    const uint32_t *const *(*region_address)(void);

    // The function runs at _exit, which skips exit handlers; perhaps in a signal handler. There is room for
    // one.
    void (*before_exit)(void (*function)(void));

    // The rest may be called from a signal handler, as may `reserve` and `commit`.

    // False too in the child of a vfork or a raw fork. It costs a system call.
    bool (*is_recording)(void);

    // As `tally` and `capture`, for one probe that holds a lock of its own and has blocked every signal. The
    // walk runs on the agent's stack, since the job's may be nearly full.
    volatile uint64_t *(*tally_apart)(const struct tally_request *request);
    uint32_t (*capture_apart)(uint64_t *frames, uint32_t capacity);

    // Zeros, until the job forbids itself to read the CPU's clock. Then the last moment at which it could.
    // The struct is in base/moment.h.
    const volatile struct moment *last_moment;

    // For the next seconds, the calling thread gets fewer samples, if they are costly.
    void (*hurry)(void);
};

_Static_assert(offsetof(struct probe_api, tally) == 40 && offsetof(struct probe_api, follow_region) == 56 &&
                   sizeof(struct tally_request) == 48,
               "libsonde's part of the interface has changed, so PROBE_API_VERSION must");

// A probe that the agent loads exports this. It is shown each module that is about to start, and answers
// whether that is the one it serves. The program started with all the modules up to `last_permanent`.
#define PROBE_HOOK_SYMBOL "sonde_probe_hook"
struct link_map;
typedef bool probe_hook(const struct link_map *module, const struct link_map *last_permanent);
