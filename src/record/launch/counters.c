#include "record/launch/counters.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "hardware/counters/usage.h"
#include "record/collect/counts/run_counts.h"
#include "record/collect/recording.h"
#include "record/launch/sample_on.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_EVENTS_BY_CORE = 512, // each new thread of the job gets a copy of every one
    GROUPS_READ_PER_SLICE = 32,
    IMPORTS_BYTES = 4 << 20,
};

struct error *counters_check(const struct launch_options *options)
{
    AUTO(alloc_free) struct plan *plan = options->counters ? alloc_zeroed(1, sizeof *plan) : NULL;
    if (plan && !plan_parse(options->counters, plan))
        return error_new("--counters: %s", plan->message);
    return options->sample_on ? sample_on_check(options->sample_on) : NULL;
}

// Counting the whole run too would halve the time that a region's events have the CPU's counters.
static bool has_regions(const char *program)
{
    static const char *const imports[] = {"sonde_begin", "sonde_enter"};
    AUTO(fd_close) int fd = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    AUTO(alloc_free) char *bytes = alloc_zeroed(1, IMPORTS_BYTES);
    ssize_t size = pread(fd, bytes, IMPORTS_BYTES, 0);
    for (size_t i = 0; size > 0 && i < COUNT_OF(imports); i++)
        if (memmem(bytes, (size_t)size, imports[i], strlen(imports[i])))
            return true;
    return false;
}

static int open_group(struct run_counters *counters, size_t index, uint32_t pmu, int core)
{
    const struct counter_set *set = &counters->sets.items[index];
    int fds[SET_MAX_EVENTS], rc = set_open(set, (struct set_target){pmu, core, .follows_exec = true}, fds);
    if (rc < 0)
        return rc;
    VEC_PUSH(&counters->groups, (struct open_group){index, core, fds[0]});
    for (size_t i = 0; i < set->event_count; i++)
        VEC_PUSH(&counters->fds, fds[i]);
    return 0;
}

// A core that is off, or of the other kind, refuses the event. Zero, or a negative errno.
static int open_on_cores(struct run_counters *counters, size_t index, int core_count)
{
    const struct counter_set *set = &counters->sets.items[index];
    size_t groups_before = counters->groups.count, fds_before = counters->fds.count;
    int rc = 0;
    bool is_whole = true;
    for (int core = core_count ? 0 : -1; core < core_count && is_whole; core++)
        for (size_t pmu = 0; pmu < set->pmu_count && is_whole; pmu++) {
            rc = open_group(counters, index, set->pmus[pmu], core);
            is_whole = !rc || (core_count && problem_from_errno(-rc) == PROBLEM_NOT_OFFERED);
        }
    if (is_whole && counters->groups.count > groups_before)
        return 0;
    counters->groups.count = groups_before;
    while (counters->fds.count > fds_before)
        close(counters->fds.items[--counters->fds.count]);
    return rc;
}

void counters_open(const struct launch_options *options, const char *program, struct run_counters *counters)
{
    *counters = (struct run_counters){0};
    if (!options->counters)
        return;
    struct plan *plan = counters->plan = alloc_zeroed(1, sizeof *plan);
    plan_parse(options->counters, plan);
    plan_try(plan, false);
    bool skips_cpu = has_regions(program);
    size_t event_count = 0, core_count = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    for (size_t i = 0; i < plan->set_count; i++) {
        struct counter_set set;
        if (set_gather(plan, i, &set) && (!skips_cpu || set.events[0]->type == PERF_TYPE_SOFTWARE)) {
            VEC_PUSH(&counters->sets, set);
            event_count += set.event_count;
        }
    }
    bool is_by_core = core_count * event_count <= MOST_EVENTS_BY_CORE;
    for (size_t i = 0; i < counters->sets.count; i++) {
        int rc = is_by_core && open_on_cores(counters, i, (int)core_count) == 0
                     ? 0
                     : open_on_cores(counters, i, 0);
        const struct counter_set *set = &counters->sets.items[i];
        for (size_t member = 0; member < set->counter_count; member++)
            plan->counters[set->counters[member] - plan->counters].problem = problem_from_errno(-rc);
    }
    counters->start_ns = clock_ns(CLOCK_MONOTONIC);
    counters->due_ns = counters->groups.count ? counters->start_ns + recording_slice_us(0) * NS_PER_US : 0;
}

void counters_close(struct run_counters *counters)
{
    VEC_EACH (fd, &counters->fds)
        fd_close(fd);
    vec_free(&counters->fds);
    vec_free(&counters->groups);
    vec_free(&counters->sets);
    alloc_free(&counters->plan);
}

void counters_close_all_but(const struct run_counters *counters, const int *kept, size_t count)
{
    AUTO(vec_free) VEC(int) all = {0};
    for (size_t i = 0; i < count + counters->fds.count; i++)
        VEC_PUSH(&all, i < count ? kept[i] : counters->fds.items[i - count]);
    fd_close_all_but(all.items, all.count);
}

static struct run_count *add_count(struct buffer *message, uint32_t kind, const char *labels, uint32_t size)
{
    struct run_count *count = (void *)buffer_extend(message, sizeof *count);
    *count = (struct run_count){.kind = kind, .size = size};
    memcpy(count->labels, labels, strlen(labels));
    return count;
}

// A core's group is enabled while the job runs on any core, so only their sum tells of multiplexing.
static void add_set(const struct run_counters *counters, size_t index, bool is_last, struct buffer *message)
{
    const struct counter_set *set = &counters->sets.items[index];
    AUTO(alloc_free)
    struct set_reading *readings = alloc_zeroed(counters->groups.count + 1, sizeof *readings);
    struct set_reading sum = {0};
    bool is_open = false;
    for (size_t i = 0; i < counters->groups.count; i++)
        if (counters->groups.items[i].set == index) {
            if (!set_read(set, counters->groups.items[i].leader, &readings[i]))
                return;
            set_reading_add(&sum, &readings[i], set->event_count);
            is_open = true;
        }
    bool takes_turns = set->events[0]->type != PERF_TYPE_SOFTWARE && sum.enabled_ns > sum.running_ns;
    for (size_t i = 0; i < counters->groups.count; i++) {
        struct set_reading *reading = &readings[i];
        if (!reading->running_ns)
            continue;
        double scale = takes_turns ? (double)sum.enabled_ns / (double)sum.running_ns : 1;
        reading->enabled_ns = (uint64_t)((double)reading->running_ns * scale);
        struct run_count *count =
            add_count(message, TALLY_RUN_EVENTS, set->labels, (uint32_t)strlen(set->forms));
        count->detail = (uint32_t)(counters->groups.items[i].core + 1);
        count->since_ns = counters->sent_ns;
        set_add_change(set, &(struct set_reading){0}, reading, count->values);
    }
    for (size_t i = 0; is_last && is_open && !sum.running_ns && i < set->counter_count; i++)
        add_count(message, TALLY_UNCOUNTED, set->counters[i]->label, 1)->detail = PROBLEM_NEVER_SCHEDULED;
}

// Where perf events are forbidden, the job's parent still learns most of these.
static bool add_from_outcome(const struct counter *counter, const struct outcome *outcome,
                             struct buffer *message)
{
    const uint64_t *used = outcome->usage.of;
    const uint64_t values[] = {
        [PERF_COUNT_SW_TASK_CLOCK] = used[USED_CPU_US] * NS_PER_US,
        [PERF_COUNT_SW_PAGE_FAULTS] = used[USED_MINOR_FAULTS] + used[USED_MAJOR_FAULTS],
        [PERF_COUNT_SW_CONTEXT_SWITCHES] = used[USED_SWITCHES],
        [PERF_COUNT_SW_PAGE_FAULTS_MIN] = used[USED_MINOR_FAULTS],
        [PERF_COUNT_SW_PAGE_FAULTS_MAJ] = used[USED_MAJOR_FAULTS],
    };
    if (counter->event_count != 1 || counter->weights[0] != 1 || !usage_offers(counter) ||
        event_is_software(counter->events, PERF_COUNT_SW_CPU_MIGRATIONS))
        return false;
    struct run_count *count = add_count(message, TALLY_RUN_EVENTS, counter->label, EVENTS_FIRST + 1);
    count->values[EVENTS_CALLS] = 1;
    count->values[EVENTS_FIRST] = values[counter->events->config[0]];
    return true;
}

// Signals wait while we do, so a collector that has stopped reading must not hold us up.
static bool has_room(int socket, size_t size)
{
    int queued_bytes = 0, most_bytes = 0;
    return ioctl(socket, SIOCOUTQ, &queued_bytes) == 0 && !queued_bytes &&
           getsockopt(socket, SOL_SOCKET, SO_SNDBUF, &most_bytes, &(socklen_t){sizeof most_bytes}) == 0 &&
           size < (size_t)most_bytes / 4 * 3;
}

uint64_t counters_send_if_due(struct run_counters *counters, int socket)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (!counters->due_ns || now_ns < counters->due_ns)
        return counters->due_ns;
    AUTO(buffer_free) struct buffer message = {0};
    for (size_t i = 0; i < counters->sets.count; i++)
        add_set(counters, i, false, &message);
    if (has_room(socket, message.size) && message_send(socket, MESSAGE_COUNTS, message.bytes, message.size))
        counters->sent_ns = now_ns;
    uint64_t slices = 1 + counters->groups.count / GROUPS_READ_PER_SLICE;
    counters->due_ns =
        now_ns + slices * recording_slice_us(since(counters->start_ns, now_ns) / NS_PER_US) * NS_PER_US;
    return counters->due_ns;
}

void counters_send(const struct run_counters *counters, const struct outcome *outcome, int socket)
{
    const struct plan *plan = counters->plan;
    if (!plan)
        return;
    AUTO(buffer_free) struct buffer message = {0};
    for (size_t i = 0; i < counters->sets.count; i++)
        add_set(counters, i, true, &message);
    for (const struct counter *counter = plan->counters; counter < plan->counters + plan->counter_count;
         counter++)
        if (counter->problem && !add_from_outcome(counter, outcome, &message))
            add_count(&message, TALLY_UNCOUNTED, counter->label, 1)->detail =
                usage_offers(counter) && event_is_software(counter->events, PERF_COUNT_SW_CPU_MIGRATIONS)
                    ? PROBLEM_RUN_MIGRATIONS
                    : counter->problem;
    message_send(socket, MESSAGE_COUNTS, message.bytes, message.size);
}
