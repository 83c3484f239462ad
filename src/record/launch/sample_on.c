#include "record/launch/sample_on.h"

#include "core/alloc.h"
#include "hardware/counters/set.h"

#include <string.h>

enum {
    SAMPLED_HZ = 1000,
    FAULTS_PER_SAMPLE = 101, // a prime, so as not to keep step with a loop
};

struct error *sample_on_check(const char *name)
{
    AUTO(alloc_free) struct plan *plan = alloc_zeroed(1, sizeof *plan);
    if (!plan_parse_event(name, plan))
        return error_new("--sample-on: %s", plan->message);
    const struct event *event = plan->counters->events;
    if (!event->counts_user || event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
        event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS))
        return error_new(
            "--sample-on: '%s' happens only in the kernel, where a sample would interrupt the job's "
            "system calls; `sonde report --waits` shows where threads block",
            name);
    return NULL;
}

// A CPU's event is sampled at a steady rate. The kernel does that badly for faults, which come in bursts.
static uint64_t usual_period(const struct event *event)
{
    if (event->type != PERF_TYPE_SOFTWARE || event->config[0] <= PERF_COUNT_SW_TASK_CLOCK)
        return 0;
    return event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
                   event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN)
               ? FAULTS_PER_SAMPLE
               : 1;
}

void sample_on_describe(const struct launch_options *options, struct sampled_event *sampled)
{
    AUTO(alloc_free) struct plan *plan = options->sample_on ? alloc_zeroed(1, sizeof *plan) : NULL;
    if (!plan || !plan_parse_event(options->sample_on, plan))
        return;
    struct event *event = plan->counters->events;
    event->counts_kernel = false;
    plan_try(plan, false);
    *sampled = (struct sampled_event){.type = event->type,
                                      .more_config = {event->config[1], event->config[2]},
                                      .period = options->sample_period ?: usual_period(event),
                                      .rate_hz = SAMPLED_HZ,
                                      .problem = plan->counters->problem};
    memcpy(sampled->name, plan->counters->label, MIN(sizeof sampled->name - 1, LABEL_BYTES));
    struct counter_set set;
    if (set_gather(plan, 0, &set))
        for (; sampled->config_count < set.pmu_count; sampled->config_count++)
            sampled->configs[sampled->config_count] = event_config_on(event, set.pmus[sampled->config_count]);
}
