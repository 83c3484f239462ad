#include "job/agent/crowding.h"

#include "base/clock.h"
#include "job/agent/agent.h"

#include <sys/resource.h>

enum {
    LEAST_PREEMPTIONS = 4,
    MOST_TICKS_PER_PREEMPTION = 6, // the collector's own polls come less often
    MOST_SWITCHES_PER_TICK = 8,
    JUDGED_TICKS = 32,       // of short threads' time
    THREAD_BIRTH_NS = 20000, // before it has a timer
    HIDING_PERCENT = 60,     // of the ticks that are due; by chance, one judgement in a hundred is below it
    FAIR_PERCENT = 90,
};

bool crowding_review(struct crowding *crowding)
{
    struct rusage usage = {0};
    SYSCALL(getrusage, RUSAGE_THREAD, &usage);
    struct crowding before = *crowding;
    *crowding = (struct crowding){agent_clock_ns(CLOCK_THREAD_CPUTIME_ID), (uint64_t)usage.ru_nivcsw,
                                  (uint64_t)(usage.ru_nivcsw + usage.ru_nvcsw)};
    uint64_t ticks = since(before.cpu_ns, crowding->cpu_ns) / agent.settings.tick_ns;
    uint64_t preemptions = crowding->preemptions - before.preemptions;
    return preemptions >= LEAST_PREEMPTIONS && preemptions * MOST_TICKS_PER_PREEMPTION >= ticks &&
           crowding->switches - before.switches <= ticks * MOST_SWITCHES_PER_TICK;
}

// Since the last judgement. A race between threads costs it a thread or two.
static struct {
    _Atomic uint64_t cpu_ns, count, ticks_met;
    _Atomic uint64_t hidden_ns;
} short_threads;

void crowding_thread_ends(uint64_t cpu_ns, uint32_t ticks_met)
{
    uint64_t tick_ns = agent.settings.tick_ns;
    if (cpu_ns > 2 * tick_ns || agent.settings.period_ns != tick_ns)
        return;
    short_threads.count++;
    short_threads.ticks_met += ticks_met;
    short_threads.cpu_ns += since(THREAD_BIRTH_NS, cpu_ns);
    if (short_threads.cpu_ns < JUDGED_TICKS * tick_ns)
        return;
    uint64_t total_ns = atomic_exchange(&short_threads.cpu_ns, 0);
    if (total_ns < JUDGED_TICKS * tick_ns)
        return;
    uint64_t mean_ns = total_ns / (atomic_exchange(&short_threads.count, 0) ?: 1);
    uint64_t percent = atomic_exchange(&short_threads.ticks_met, 0) * tick_ns * 100 / total_ns;
    bool hides = percent < (short_threads.hidden_ns ? FAIR_PERCENT : HIDING_PERCENT);
    short_threads.hidden_ns = hides ? MIN(2 * mean_ns, tick_ns) : 0;
}

uint64_t crowding_hidden_ns(void)
{
    return atomic_load_explicit(&short_threads.hidden_ns, memory_order_relaxed);
}
