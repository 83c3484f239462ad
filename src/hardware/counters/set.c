#include "hardware/counters/set.h"

#include "base/clock.h"
#include "channel/probe.h"
#include "hardware/counters/usage.h"
#include "pmu_registers.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_generic(const struct event *event)
{
    return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

uint64_t event_config_on(const struct event *event, uint32_t pmu)
{
    return event->config[0] | (is_generic(event) ? (uint64_t)pmu << 32 : 0);
}

static void add_counter(struct counter_set *set, const struct counter *counter)
{
    set->is_usage = usage_offers(counter);
    for (size_t i = 0; i < counter->event_count; i++)
        set->events[set->event_count++] = &counter->events[i];
    char *end = stpcpy(set->labels + strlen(set->labels), set->counter_count ? "\n" : "");
    memcpy(end, counter->label, strlen(counter->label) + 1);
    set->counters[set->counter_count++] = counter;
    memset(set->forms, COUNTER_SUM, EVENTS_FIRST + set->counter_count);
}

// A raw event means something else on each kind of core, and the kernel gives it to the first.
static void choose_pmus(struct counter_set *set)
{
    uint32_t types[MOST_CORE_KINDS];
    bool are_generic = true;
    for (size_t i = 0; i < set->event_count; i++)
        are_generic &= is_generic(set->events[i]);
    bool is_hybrid = set->events[0]->type != PERF_TYPE_SOFTWARE && device_hybrid_types(types);
    set->is_partial = is_hybrid && !are_generic;
    set->pmu_count = is_hybrid && are_generic ? MOST_CORE_KINDS : 1;
    if (is_hybrid)
        memcpy(set->pmus, types, sizeof types);
}

bool set_gather(const struct plan *plan, size_t index, struct counter_set *set)
{
    *set = (struct counter_set){0};
    for (const struct counter *counter = plan->counters; counter < plan->counters + plan->counter_count;
         counter++)
        if (counter->set == index && !counter->problem)
            add_counter(set, counter);
    if (set->counter_count)
        choose_pmus(set);
    return set->counter_count;
}

// perf_event_open(2) says that a group cannot be both inherited and read as one. Since Linux 4.13 it can.
static int open_event(const struct event *event, struct set_target target, int leader)
{
    bool counts_all = event->counts_user && event->counts_kernel;
    struct perf_event_attr attributes = {
        .size = PERF_ATTR_SIZE_VER1,
        .type = event->type,
        .config = event_config_on(event, target.pmu),
        .config1 = event->config[1],
        .config2 = event->config[2],
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader < 0,
        .inherit = target.follows_exec,
        .enable_on_exec = target.follows_exec && leader < 0,
        .exclude_user = !event->counts_user,
        .exclude_kernel = !event->counts_kernel,
        .exclude_hv = !counts_all,
    };
    if (target.is_self_read && (is_generic(event) || event->type == PERF_TYPE_RAW))
        attributes.config1 |= pmu_access_request();
    long fd = syscall(SYS_perf_event_open, &attributes, 0, target.core, leader, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

int set_open(const struct counter_set *set, struct set_target target, int fds[SET_MAX_EVENTS])
{
    for (size_t i = 0; i < set->event_count; i++) {
        int fd = fds[i] = open_event(set->events[i], target, i ? fds[0] : -1);
        if (fd >= 0)
            continue;
        while (i > 0)
            close(fds[--i]);
        return fd;
    }
    return 0;
}

enum counter_problem problem_from_errno(int error_number)
{
    switch (error_number) {
    case 0:
        return PROBLEM_NONE;
    case EACCES:
        return PROBLEM_PARANOID;
    case EPERM:
    case ENOSYS:
        return PROBLEM_FILTERED;
    case ENOENT:
    case EOPNOTSUPP:
    case ENODEV:
        return PROBLEM_NOT_OFFERED;
    case EMFILE:
    case ENFILE:
        return PROBLEM_NO_DESCRIPTOR;
    default:
        return PROBLEM_REFUSED;
    }
}

static enum counter_problem try_counter(const struct counter *counter)
{
    struct counter_set set = {0};
    add_counter(&set, counter);
    choose_pmus(&set);
    for (size_t pmu = 0; pmu < set.pmu_count; pmu++) {
        int fds[SET_MAX_EVENTS], rc = set_open(&set, (struct set_target){set.pmus[pmu], -1}, fds);
        // Intel's driver has this answer for a cache event that makes no sense on the model.
        if (rc < 0)
            return problem_from_errno(rc == -EINVAL && set.events[0]->type == PERF_TYPE_HW_CACHE ? ENOENT
                                                                                                 : -rc);
        for (size_t i = 0; i < set.event_count; i++)
            close(fds[i]);
    }
    return PROBLEM_NONE;
}

void plan_try(struct plan *plan, bool takes_usage)
{
    for (struct counter *counter = plan->counters; counter < plan->counters + plan->counter_count;
         counter++) {
        const struct event *event = counter->events;
        bool needs_cpu = counter->problem || is_generic(event) || event->type == PERF_TYPE_RAW;
        if (!counter->problem)
            counter->problem =
                takes_usage && usage_offers(counter) ? usage_problem(counter) : try_counter(counter);
        // No other remedy would help.
        if (counter->problem && needs_cpu && !device_has_cpu())
            counter->problem = PROBLEM_NO_PMU;
    }
}

bool set_read(const struct counter_set *set, int leader, struct set_reading *sum)
{
    struct set_reading reading;
    size_t size = offsetof(struct set_reading, events) + set->event_count * sizeof(uint64_t);
    // The C library's read would let a pending cancellation end the thread here.
    if (syscall(SYS_read, leader, &reading, size) != (long)size)
        return false;
    set_reading_add(sum, &reading, set->event_count);
    return true;
}

void set_add_change(const struct counter_set *set, const struct set_reading *before,
                    const struct set_reading *after, volatile uint64_t *totals)
{
    uint64_t running_ns = since(before->running_ns, after->running_ns);
    totals[EVENTS_CALLS]++;
    totals[EVENTS_ENABLED_NS] += set->is_partial ? running_ns : since(before->enabled_ns, after->enabled_ns);
    totals[EVENTS_RUNNING_NS] += running_ns;
    for (size_t i = 0, event = 0; i < set->counter_count; i++) {
        int64_t change = 0;
        for (size_t term = 0; term < set->counters[i]->event_count; term++, event++)
            change +=
                set->counters[i]->weights[term] * (int64_t)since(before->events[event], after->events[event]);
        totals[EVENTS_FIRST + i] += (uint64_t)MAX(change, 0);
    }
}
