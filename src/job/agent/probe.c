#include "channel/probe.h"

#include "base/clock.h"
#include "job/agent/agent.h"
#include "job/agent/machine_signal.h"
#include "job/agent/modules.h"
#include "job/agent/sample.h"
#include "job/agent/scripts.h"
#include "job/agent/thread.h"

#include <string.h>

// The threads that have no state share these writers: those that the C library starts for itself, as for
// SIGEV_THREAD, and those for which there was no room.
static struct {
    _Atomic uint32_t holder; // an image, so that the lock is free in the child of a fork
    struct record *reserved;
    struct channel_writer writer, tally_writer;
} shared;

// It gives up after a second or so, since the holder may be the code that the caller has interrupted.
static bool lock_shared(void)
{
    enum { ATTEMPTS = 1000 };
    if (!agent_is_on())
        return false;
    for (int i = 0; i < ATTEMPTS; i++) {
        if (atomic_exchange(&shared.holder, agent.image) != agent.image)
            return true;
        SYSCALL(nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    channel_note(&agent.channel, NOTE_TOO_MANY_TALLIES, 0);
    return false;
}

static void *reserve(enum record_type type, size_t size)
{
    if (this_thread)
        return agent.image ? thread_reserve(this_thread, type, size) : NULL;
    if (!lock_shared())
        return NULL;
    struct record *record = shared.reserved = agent_reserve(&shared.writer, type, size);
    if (!record)
        shared.holder = 0;
    return record;
}

static void commit(struct record *record)
{
    if (this_thread) {
        thread_commit(this_thread, record);
    } else if (record == shared.reserved) {
        shared.reserved = NULL;
        agent_commit(&shared.writer, record, (uint32_t)SYSCALL(gettid));
        shared.holder = 0;
    }
}

static void walk_from(void *registers)
{
    sample_walk(this_thread, registers, false);
}

static inline __attribute__((always_inline)) uint32_t capture_on(bool is_apart, uint64_t *frames,
                                                                 uint32_t capacity)
{
    struct thread *thread = this_thread;
    if (!thread || !agent.image || !thread_hold(thread))
        return 0;
    struct registers registers;
    registers_capture(&registers);
    if (is_apart && (uint64_t)thread - (uint64_t)&registers >= SIGNAL_STACK_BYTES)
        machine_call_on_stack(&registers, walk_from, thread);
    else
        sample_walk(thread, &registers, false);
    uint32_t count = MIN(thread->trace.count, capacity);
    memcpy(frames, thread->trace.frames, count * sizeof *frames);
    thread_release(thread);
    return count;
}

static uint32_t capture(uint64_t *frames, uint32_t capacity)
{
    return capture_on(false, frames, capacity);
}

static uint32_t capture_apart(uint64_t *frames, uint32_t capacity)
{
    return capture_on(true, frames, capacity);
}

// A return address lies just below its frame's anchor. The walk has left the frame's rule in the cache.
static uint32_t find_returns(const uint64_t **slots, uint32_t capacity)
{
    struct thread *thread = this_thread;
    if (!thread || !agent.image || !thread_hold(thread))
        return 0;
    struct registers registers;
    registers_capture(&registers);
    sample_walk_native(thread, &registers, true);
    const struct trace *trace = &thread->trace;
    uint32_t count = 0;
    bool is_whole = trace->depth <= MIN(capacity, TRACE_MAX_FRAMES);
    for (uint32_t i = 1; is_whole && i < trace->count && frame_tag(trace->frames[i]) == TAG_NATIVE; i++) {
        struct rule rule;
        bool has_rule = rule_cache_find(&modules_rule_cache, trace->frames[i - 1], &rule);
        uint64_t saved,
            slot = trace->stack_pointers[i] - (has_rule ? rule_rise_bytes(rule) : 0) - sizeof saved;
        is_whole = memory_read(&thread->stack, slot, &saved, sizeof saved) &&
                   machine_code_address(saved) == trace->frames[i] + 1;
        slots[count++] = (const uint64_t *)slot;
    }
    thread_release(thread);
    return is_whole ? count : 0;
}

static volatile uint64_t *write_tally(struct channel_writer *writer, uint32_t tid,
                                      const struct tally_request *request)
{
    size_t counters = strlen(request->forms), frame_bytes = request->frame_count * sizeof(uint64_t);
    size_t name_bytes = request->name ? MIN(strlen(request->name), TALLY_MAX_NAME_BYTES) : 0;
    size_t size = sizeof(struct tally_record) + counters * (sizeof(uint64_t) + 1) + frame_bytes + name_bytes;
    struct tally_record *record =
        channel_reserve_tally(&agent.channel, writer, agent.image, request->kind, size);
    if (!record)
        return NULL;
    record->key = request->key;
    record->region = request->region;
    record->is_totals_only = request->is_totals_only;
    record->counter_count = (uint16_t)counters;
    record->frame_count = (uint16_t)request->frame_count;
    memset(record->words, 0, counters * sizeof(uint64_t));
    char *rest = (char *)(record->words + counters);
    memcpy(rest, request->frames, frame_bytes);
    memcpy(rest + frame_bytes, request->forms, counters);
    memcpy(rest + frame_bytes + counters, request->name, name_bytes);
    agent_commit(writer, &record->record, tid);
    return record->words;
}

static volatile uint64_t *tally(const struct tally_request *request)
{
    struct thread *thread = this_thread;
    // A lone return address comes from no walk, so the collector may not know its code yet.
    if (request->frame_count == 1 && frame_tag(*request->frames) == TAG_NATIVE &&
        !modules_hold(*request->frames))
        capture(&(uint64_t){0}, 1);
    if (thread)
        return agent_is_on() ? write_tally(&thread->tally_writer, thread->tid, request) : NULL;
    if (!lock_shared())
        return NULL;
    volatile uint64_t *counters = write_tally(&shared.tally_writer, (uint32_t)SYSCALL(gettid), request);
    shared.holder = 0;
    return counters;
}

static volatile uint64_t *tally_apart(const struct tally_request *request)
{
    static struct channel_writer writer;
    return write_tally(&writer, this_thread ? this_thread->tid : agent.pid, request);
}

static uint32_t region(void)
{
    return this_thread ? thread_region(this_thread) : 0;
}

static void follow_region(const uint32_t *id)
{
    struct region_address_record *record =
        this_thread ? reserve(RECORD_REGION_ADDRESS, sizeof *record) : NULL;
    if (!record)
        return;
    this_thread->region = id;
    record->address = (uint64_t)id;
    commit(&record->record);
}

static const uint32_t *const *region_address(void)
{
    static const uint32_t *const none;
    return this_thread ? &this_thread->region : &none;
}

static volatile uint64_t *volatile *charged_counter(void)
{
    return this_thread ? &sample_charged_counter : NULL;
}

// A walk finds new libraries and opens the thread's memory. It may push the rule out of the cache again.
static struct rule rule_at(uint64_t address)
{
    struct thread *thread = this_thread;
    struct rule rule;
    if (!capture(&(uint64_t){0}, 1) || !thread_hold(thread))
        return rule_cache_find(&modules_rule_cache, address, &rule) ? rule : (struct rule){.kind = RULE_NONE};
    rule =
        walker_rule_at(&(struct walker){&modules_rule_cache, modules_find_tables}, &thread->stack, address);
    thread_release(thread);
    return rule;
}

static void before_exit(void (*function)(void))
{
    agent.before_exit = function;
}

static void hurry(void)
{
    if (this_thread)
        thinning_hurry(&this_thread->thinning);
}

const struct probe_api sonde_probe_api = {
    .version = PROBE_API_VERSION,
    .size_bytes = sizeof(struct probe_api),
    .image = &agent.image,
    .reserve = reserve,
    .commit = commit,
    .capture = capture,
    .tally = tally,
    .region = region,
    .follow_region = follow_region,
    .charged_counter = charged_counter,
    .rule_at = rule_at,
    .script_glance = scripts_glance,
    .find_returns = find_returns,
    .region_address = region_address,
    .before_exit = before_exit,
    .is_recording = agent_is_on,
    .tally_apart = tally_apart,
    .capture_apart = capture_apart,
    .last_moment = &agent.last_moment,
    .hurry = hurry,
};
