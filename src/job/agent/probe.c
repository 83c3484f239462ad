#include "channel/probe.h"

#include "job/agent/agent.h"
#include "job/agent/modules.h"
#include "job/agent/sample.h"
#include "job/agent/scripts.h"
#include "job/agent/thread.h"

#include <string.h>

static void *reserve(enum record_type type, size_t size)
{
    return this_thread && agent.image ? thread_reserve(this_thread, type, size) : NULL;
}

static void commit(struct record *record)
{
    thread_commit(this_thread, record);
}

static uint32_t capture(uint64_t *frames, uint32_t capacity)
{
    struct thread *thread = this_thread;
    if (!thread || !agent.image || !thread_hold(thread))
        return 0;
    struct registers registers;
    registers_capture(&registers);
    sample_walk(thread, &registers);
    uint32_t count = MIN(thread->trace.count, capacity);
    memcpy(frames, thread->trace.frames, count * sizeof *frames);
    thread_release(thread);
    return count;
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

static volatile uint64_t *tally(const struct tally_request *request)
{
    struct thread *thread = this_thread;
    if (!thread || !agent_is_on())
        return NULL;
    size_t counters = strlen(request->forms), frame_bytes = request->frame_count * sizeof(uint64_t);
    size_t name_bytes = request->name ? MIN(strlen(request->name), TALLY_MAX_NAME_BYTES) : 0;
    size_t size = sizeof(struct tally_record) + counters * (sizeof(uint64_t) + 1) + frame_bytes + name_bytes;
    struct tally_record *record =
        channel_reserve_lasting(&agent.channel, &thread->tally_writer, agent.image, RECORD_TALLY, size);
    if (!record) {
        channel_note(&agent.channel, NOTE_TOO_MANY_TALLIES, 0);
        return NULL;
    }
    record->key = request->key;
    record->region = request->region;
    record->kind = (uint16_t)request->kind;
    record->is_totals_only = request->is_totals_only;
    record->counter_count = (uint16_t)counters;
    record->frame_count = (uint16_t)request->frame_count;
    memset(record->words, 0, counters * sizeof(uint64_t));
    char *rest = (char *)(record->words + counters);
    memcpy(rest, request->frames, frame_bytes);
    memcpy(rest + frame_bytes, request->forms, counters);
    memcpy(rest + frame_bytes + counters, request->name, name_bytes);
    agent_commit(&thread->tally_writer, &record->record, thread->tid);
    return record->words;
}

static uint32_t region(void)
{
    return this_thread ? thread_region(this_thread) : 0;
}

static void follow_region(const uint32_t *id)
{
    struct region_address_record *record = reserve(RECORD_REGION_ADDRESS, sizeof *record);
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
    return &sample_charged_counter;
}

// A walk of the stack leaves its rules in the cache.
static struct rule rule_at(uint64_t address)
{
    struct rule rule;
    capture(&(uint64_t){0}, 1);
    return rule_cache_find(&modules_rule_cache, address, &rule) ? rule : (struct rule){.kind = RULE_NONE};
}

static void before_exit(void (*function)(void))
{
    agent.before_exit = function;
}

const struct probe_api sonde_probe_api = {CHANNEL_VERSION,
                                          &agent.image,
                                          reserve,
                                          commit,
                                          capture,
                                          tally,
                                          region,
                                          follow_region,
                                          .charged_counter = charged_counter,
                                          .rule_at = rule_at,
                                          .region_address = region_address,
                                          .script_glance = scripts_glance,
                                          .find_returns = find_returns,
                                          .before_exit = before_exit};
