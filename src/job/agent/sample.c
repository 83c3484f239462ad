#include "job/agent/sample.h"

#include "base/hash.h"
#include "channel/records.h"
#include "job/agent/agent.h"
#include "job/agent/generated.h"
#include "job/agent/machine_signal.h"
#include "job/agent/memory/hooks.h"
#include "job/agent/memory/peak.h"
#include "job/agent/modules.h"
#include "job/agent/scripts.h"

// A deeper walk puts off the next sample in proportion, so that a deep recursion costs the job no more.
enum { FRAMES_PER_SAMPLE = 4096, MOST_SKIPPED_SAMPLES = 64, FRAMES_PER_CHECKED_READ = 48 };

__thread volatile uint64_t *volatile sample_charged_counter;

// The job pushes the rules out of the CPU's caches, and a walk would wait for each in turn.
static void fetch_recent_rules(const struct thread *thread)
{
    for (uint32_t i = 0; i < thread->recent_rule_count; i++)
        __builtin_prefetch(&modules_rule_cache.entries[thread->recent_rules[i]]);
}

static void note_recent_rules(struct thread *thread)
{
    thread->recent_rule_count = MIN(thread->trace.count, COUNT_OF(thread->recent_rules));
    for (uint32_t i = 0; i < thread->recent_rule_count; i++)
        thread->recent_rules[i] = (uint16_t)(rule_cache_entry(&modules_rule_cache, thread->trace.frames[i]) -
                                             modules_rule_cache.entries);
}

EACH_SAMPLE void sample_walk_native(struct thread *thread, struct registers *registers, bool keeps_pointers)
{
    fetch_recent_rules(thread);
    // Coroutines and signal handlers run on stacks whose bounds we do not know.
    uint64_t sp = registers->value[REGISTER_SP];
    bool is_own_stack = sp >= thread->stack_start + MACHINE_RED_ZONE_BYTES && sp < thread->stack_end;
    memory_open(&thread->stack, memory_of_thread(thread->tid), sp - MACHINE_RED_ZONE_BYTES,
                is_own_stack ? thread->stack_end : 0);
    struct walker walker = {&modules_rule_cache, modules_find_tables, NULL, agent.first_stack_pointer,
                            &thread->proven_steps};
    thread->trace.keeps_pointers = keeps_pointers;
    generated_before_walk(thread);
    walk_stack(&walker, &thread->stack, registers, &thread->trace);
    note_recent_rules(thread);
    generated_report(thread, thread->trace.frames, thread->trace.count);
}

EACH_SAMPLE void sample_walk(struct thread *thread, struct registers *registers, bool skips_primitives)
{
    sample_walk_native(thread, registers, atomic_load_explicit(&scripts_are_present, memory_order_acquire));
    if (thread->trace.keeps_pointers)
        thread->trace.depth += FRAMES_PER_CHECKED_READ * scripts_mix(thread, skips_primitives);
}

static void call_on_own_stack(struct thread *thread, void (*function)(void *), void *argument)
{
    if (LIKELY((uint64_t)thread - (uint64_t)__builtin_frame_address(0) < SIGNAL_STACK_BYTES))
        function(argument);
    else
        machine_call_on_stack(argument, function, thread);
}

void sample_call_aside(void (*function)(void *), void *argument)
{
    struct thread *thread = this_thread;
    if (!thread || !agent_is_on() || agent.channel.header->is_closed)
        return;
    uint64_t all = UINT64_MAX, before;
    if (SYSCALL(rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all) < 0)
        return;
    if (thread_hold(thread)) {
        call_on_own_stack(thread, function, argument);
        thread_release(thread);
    }
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

static uint32_t skips_by_cost(struct thread *thread, uint64_t start_ns)
{
    uint64_t cost_ns = since(start_ns, agent_clock_ns(CLOCK_MONOTONIC));
    uint32_t skips =
        thinning_skips(&thread->thinning, cost_ns, agent.settings.period_ns, hash_mix(start_ns, 0));
    return MIN(skips, MOST_SKIPPED_SAMPLES);
}

static EACH_SAMPLE void record_sample(void *context)
{
    struct thread *thread = this_thread;
    const struct trace *trace = &thread->trace;
    struct registers registers;
    registers_from_signal(&registers, context);
    bool may_thin = atomic_load_explicit(&scripts_are_present, memory_order_relaxed) && !thread->events &&
                    !agent.settings.keeps_rate &&
                    !ends_long_call(thread->owed_ns - thread->skipped_ns, agent.settings.period_ns);
    uint64_t start_ns = may_thin ? agent_clock_ns(CLOCK_MONOTONIC) : 0;
    sample_walk(thread, &registers, false);
    thread->samples_to_skip = MIN(trace->depth / FRAMES_PER_SAMPLE, MOST_SKIPPED_SAMPLES);
    if (!thread->events)
        thread->thinning.skips_left = may_thin ? skips_by_cost(thread, start_ns) : 0;

    size_t frame_bytes = trace->count * sizeof trace->frames[0];
    struct sample_record *sample = agent_reserve(
        &thread->writer, thread->events ? RECORD_EVENT_SAMPLE : RECORD_SAMPLE, sizeof *sample + frame_bytes);
    if (LIKELY(sample)) {
        sample->weight_ns = thread->events ?: thread->owed_ns;
        sample->skipped_ns = thread->skipped_ns;
        sample->cpu_number = (uint16_t)(agent_cpu_number() + 1);
        sample->is_biased = thread->trigger.is_biased;
        sample->region = thread_region(thread);
        sample->touched =
            UNLIKELY(memory_has_private_allocator) ? peak_count_touches() : (struct touch_counts){0};
        __builtin_memcpy(sample->frames, trace->frames, frame_bytes);
        agent_commit(&thread->writer, &sample->record, thread->tid);
    }
    if (LIKELY(!thread->events))
        thread->owed_ns = thread->skipped_ns = 0;
    // A daemon that outlives its job is left in peace. The header is looked at only when it is warm.
    if (UNLIKELY(!sample || (void *)sample == thread->writer.block->bytes) && agent.channel.header->is_closed)
        trigger_stop(&thread->trigger);
}

EACH_SAMPLE void sample_take(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    __builtin_prefetch(thread->writer.block, 1); // the collector's reads take it out of our cache
    thread->events = UNLIKELY(info->si_code == POLL_IN) ? sampled_event_take(thread->trigger.rings) : 0;
    uint64_t weight_ns = thread->events ? 0 : trigger_weight_ns(&thread->trigger, info);
    if (UNLIKELY(!weight_ns && !thread->events))
        return;
    thread->owed_ns += weight_ns;
    if (sample_charged_counter)
        *sample_charged_counter += weight_ns;
    if (UNLIKELY(thread->is_held))
        return;
    if (UNLIKELY(thread->samples_to_skip)) {
        thread->samples_to_skip--;
        thread->skipped_ns += weight_ns;
        return;
    }
    if (UNLIKELY(thread->thinning.skips_left) && !thread->events &&
        !ends_long_call(weight_ns, agent.settings.period_ns)) {
        thread->thinning.skips_left--;
        thread->skipped_ns += weight_ns;
        return;
    }
    // A stack that the program gave to the kernel itself may have room for no more than the kernel has put on
    // it.
    call_on_own_stack(thread, record_sample, context);
}
