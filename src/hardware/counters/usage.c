#include "hardware/counters/usage.h"

#include "base/clock.h"
#include "hardware/counters/devices.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

bool usage_offers(const struct counter *counter)
{
    for (const struct event *event = counter->events; event < counter->events + counter->event_count; event++)
        if (event->type != PERF_TYPE_SOFTWARE || !event->counts_user || !event->counts_kernel ||
            event->config[0] < PERF_COUNT_SW_TASK_CLOCK || event->config[0] > PERF_COUNT_SW_PAGE_FAULTS_MAJ)
            return false;
    return true;
}

static bool read_migrations(uint64_t *migrations)
{
    char text[1024];
    const char *line =
        kernel_text(text, sizeof text, "/proc/thread-self/sched") ? strstr(text, "se.nr_migrations") : NULL;
    const char *colon = line ? strchr(line, ':') : NULL;
    if (colon)
        *migrations = strtoull(colon + 1, NULL, 10);
    return colon;
}

enum counter_problem usage_problem(const struct counter *counter)
{
    uint64_t migrations;
    for (size_t i = 0; i < counter->event_count; i++)
        if (counter->events[i].config[0] == PERF_COUNT_SW_CPU_MIGRATIONS && !read_migrations(&migrations))
            return PROBLEM_NO_MIGRATIONS;
    return PROBLEM_NONE;
}

void usage_read(struct thread_usage *usage, unsigned wanted)
{
    const unsigned clock = 1U << PERF_COUNT_SW_TASK_CLOCK;
    struct rusage account;
    if (wanted & ~clock && getrusage(RUSAGE_THREAD, &account) == 0) {
        // A thread moves only while it is off its core, so the slow file is seldom needed.
        uint64_t switches = (uint64_t)(account.ru_nvcsw + account.ru_nivcsw);
        if (wanted & 1U << PERF_COUNT_SW_CPU_MIGRATIONS &&
            (switches != usage->of[PERF_COUNT_SW_CONTEXT_SWITCHES] || !usage->was_read))
            read_migrations(&usage->of[PERF_COUNT_SW_CPU_MIGRATIONS]);
        usage->was_read = true;
        usage->of[PERF_COUNT_SW_CONTEXT_SWITCHES] = switches;
        usage->of[PERF_COUNT_SW_PAGE_FAULTS_MIN] = (uint64_t)account.ru_minflt;
        usage->of[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = (uint64_t)account.ru_majflt;
        usage->of[PERF_COUNT_SW_PAGE_FAULTS] = (uint64_t)(account.ru_minflt + account.ru_majflt);
    }
    if (wanted & clock)
        usage->of[PERF_COUNT_SW_TASK_CLOCK] = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}
