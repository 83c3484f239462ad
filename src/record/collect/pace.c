#include "record/collect/pace.h"

#include "base/hash.h"
#include "record/collect/memory/memory.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"

#include <sched.h>

// The first polls come sooner, so that a short job is seen at all.
#define FIRST_INTERVAL_NS (6 * NS_PER_MS)
#define USUAL_INTERVAL_NS (100 * NS_PER_MS)
#define RISING_INTERVAL_NS (25 * NS_PER_MS) // while memory rises fast, since a kill may be near
#define LONGEST_INTERVAL_NS (500 * NS_PER_MS)

// With no free core, each poll stops a rank, and the others wait for that one. Such a job has few waits to be
// looked at, so as it gets older it is polled less often.
#define NO_FREE_CORE_INTERVAL_NS (300 * NS_PER_MS)
enum { FULL_PERCENT = 90, POLLS_PER_DOUBLING = 25 };

// A poll that drains more than one part in this of a channel must not come later.
enum { CHANNEL_SHARE = 32 };

struct pace pace_start(void)
{
    cpu_set_t cores[MOST_CORES / CPU_SETSIZE];
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    return (struct pace){now_ns, now_ns, now_ns + FIRST_INTERVAL_NS,
                         .cores = sched_getaffinity(0, sizeof cores, cores) == 0
                                      ? (uint32_t)CPU_COUNT_S(sizeof cores, cores)
                                      : MOST_CORES};
}

void pace_see_drain(struct pace *pace, const struct collector *collector)
{
    pace->has_many_records = false;
    VEC_EACH (job, &collector->jobs)
        pace->has_many_records |= (*job)->channel.copies.size * CHANNEL_SHARE >
                                  (size_t)(*job)->channel.channel.block_count * CHANNEL_BLOCK_BYTES;
}

// Each interval is drawn evenly from a half to one and a half times the mean. Wherever one poll finds a job
// in a rhythm that fits the mean or the tick, the next then finds it anywhere.
void pace_plan(struct pace *pace, const struct collector *collector, uint64_t now_ns)
{
    uint64_t age_ns = since(pace->start_ns, now_ns), cpu_us = 0;
    bool is_rising = false;
    VEC_EACH (job, &collector->jobs) {
        cpu_us += (*job)->resources.total.of[USED_CPU_US];
        is_rising |= memory_is_rising(*job);
    }
    uint64_t busy_percent =
        since(pace->cpu_us, cpu_us) * NS_PER_US * 100 / MAX(since(pace->polled_ns, now_ns), 1);
    // Polls get their share of the jobs' CPU time, or of a core.
    uint64_t affordable_ns =
        MIN(budget_pause_ns(&pace->polls) / MAX(busy_percent / 100, 1), LONGEST_INTERVAL_NS);
    uint64_t interval_ns = MAX(USUAL_INTERVAL_NS, affordable_ns);
    if (is_rising)
        interval_ns = MAX(RISING_INTERVAL_NS, affordable_ns / 8);
    else if (busy_percent >= (uint64_t)pace->cores * FULL_PERCENT && !pace->has_many_records)
        interval_ns = MAX(interval_ns, MIN(age_ns / POLLS_PER_DOUBLING, NO_FREE_CORE_INTERVAL_NS));
    if (age_ns < interval_ns)
        interval_ns = MAX(age_ns, FIRST_INTERVAL_NS);
    else
        interval_ns = interval_ns / 2 + hash_mix(now_ns, 0) % interval_ns;
    pace->next_ns = now_ns + interval_ns;
    pace->polled_ns = now_ns;
    pace->cpu_us = cpu_us;
}
