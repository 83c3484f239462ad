#include "hardware/counters/gauge.h"

#include "pmu_registers.h"
#include "ticks.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// Each thread pays for a higher number, in the size of the process's table.
enum { HIGHEST_FIRST_FD = 2048 };

static bool holds_leader(const struct bank *bank)
{
    uint64_t id = 0;
    return bank->leader >= 0 && ioctl(bank->leader, PERF_EVENT_IOC_ID, &id) == 0 && id == bank->leader_id;
}

// The lower half of the numbers stays the program's.
static enum counter_problem keep_leader(struct bank *bank, int fd)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    ioctl(fd, PERF_EVENT_IOC_ID, &bank->leader_id);
    bank->leader = fcntl(fd, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur / 2, HIGHEST_FIRST_FD));
    return bank->leader < 0 ? PROBLEM_NO_DESCRIPTOR : PROBLEM_NONE;
}

static enum counter_problem hold_events(struct bank *bank, const int *fds, size_t count)
{
    bank->reads_registers = true;
    for (size_t i = 0; i < count; i++) {
        void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fds[i], 0);
        if (page == MAP_FAILED)
            return PROBLEM_NO_LOCKED_MEMORY;
        bank->pages[i] = page;
    }
    ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
    for (size_t i = 0; i < count; i++)
        bank->reads_registers &= bank->pages[i]->cap_user_rdpmc;
    return bank->reads_registers && bank->pages[0]->cap_user_time ? PROBLEM_NONE : keep_leader(bank, fds[0]);
}

static enum counter_problem open_bank(struct bank *bank, const struct counter_set *set, uint32_t pmu)
{
    int fds[SET_MAX_EVENTS], rc = set_open(set, (struct set_target){pmu, -1, .is_self_read = true}, fds);
    if (rc < 0)
        return problem_from_errno(-rc);
    enum counter_problem problem = hold_events(bank, fds, set->event_count);
    for (size_t i = 0; i < set->event_count; i++)
        close(fds[i]);
    return problem;
}

static enum counter_problem mark_home(struct gauge *gauge)
{
    bool *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return PROBLEM_NO_LOCKED_MEMORY;
    madvise(page, sizeof *page, MADV_WIPEONFORK);
    *page = true;
    gauge->is_home = page;
    return PROBLEM_NONE;
}

static bool is_inherited(const struct gauge *gauge)
{
    return gauge->is_home && !*gauge->is_home;
}

enum counter_problem gauge_open(struct gauge *gauge, const struct counter_set *set)
{
    *gauge = (struct gauge){set, {{.leader = -1}, {.leader = -1}}};
    enum counter_problem problem = set->is_usage ? PROBLEM_NONE : mark_home(gauge);
    for (size_t i = 0; i < set->pmu_count && !set->is_usage && !problem; i++)
        problem = open_bank(&gauge->banks[i], set, set->pmus[i]);
    if (problem)
        gauge_close(gauge);
    return problem;
}

void gauge_abandon(struct gauge *gauge)
{
    for (size_t i = 0; gauge->set && i < MOST_CORE_KINDS; i++)
        if (holds_leader(&gauge->banks[i]))
            close(gauge->banks[i].leader);
    if (gauge->is_home)
        munmap(gauge->is_home, sizeof *gauge->is_home);
    gauge->is_home = NULL;
    gauge->set = NULL;
}

void gauge_close(struct gauge *gauge)
{
    for (size_t bank = 0; gauge->set && !is_inherited(gauge) && bank < MOST_CORE_KINDS; bank++)
        for (size_t i = 0; i < SET_MAX_EVENTS && gauge->banks[bank].pages[i]; i++)
            munmap((void *)gauge->banks[bank].pages[i], (size_t)getpagesize());
    gauge_abandon(gauge);
}

// The time since the kernel last wrote the page.
static uint64_t page_age_ns(const volatile struct perf_event_mmap_page *page)
{
    uint64_t ticks = ticks_now();
    if (page->cap_user_time_short)
        ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
    return page->time_offset + (uint64_t)((unsigned __int128)ticks * page->time_mult >> page->time_shift);
}

static uint64_t page_count(const volatile struct perf_event_mmap_page *page)
{
    uint32_t index = page->index, unused_bits = 64U - page->pmc_width;
    int64_t change = index ? (int64_t)(pmu_read_register(index - 1) << unused_bits) >> unused_bits : 0;
    return (uint64_t)page->offset + (uint64_t)change;
}

// A group comes and goes as one, so the leader's page tells of any interruption but a member's overflow.
// False if the counts were multiplexed, and the page cannot tell for how long.
static bool read_registers(const struct bank *bank, size_t count, struct set_reading *sum)
{
    const volatile struct perf_event_mmap_page *leader = bank->pages[0];
    struct set_reading reading;
    uint32_t version;
    do {
        version = leader->lock;
        uint64_t age_ns = leader->cap_user_time ? page_age_ns(leader) : 0;
        reading.enabled_ns = leader->time_enabled + age_ns;
        reading.running_ns = leader->time_running + (leader->index ? age_ns : 0);
        if (!leader->cap_user_time && (!leader->index || reading.enabled_ns != reading.running_ns))
            return false;
        for (size_t i = 0; i < count; i++) {
            uint32_t own_version;
            do {
                own_version = bank->pages[i]->lock;
                reading.events[i] = page_count(bank->pages[i]);
            } while (bank->pages[i]->lock != own_version);
        }
    } while (leader->lock != version);
    set_reading_add(sum, &reading, count);
    return true;
}

static void read_usage(struct gauge *gauge, struct set_reading *reading)
{
    const struct counter_set *set = gauge->set;
    unsigned wanted = 0;
    for (size_t i = 0; i < set->event_count; i++)
        wanted |= 1U << set->events[i]->config[0];
    usage_read(&gauge->usage, wanted);
    for (size_t i = 0; i < set->event_count; i++)
        reading->events[i] = gauge->usage.of[set->events[i]->config[0]];
}

bool gauge_read(struct gauge *gauge, struct set_reading *reading)
{
    const struct counter_set *set = gauge->set;
    *reading = (struct set_reading){0};
    if (set->is_usage) {
        read_usage(gauge, reading);
        return true;
    }
    if (is_inherited(gauge))
        return false;
    // The kernel does not write a group's page while the thread is on the other kind of core, so its age then
    // includes the thread's sleep. No page says less than the truth.
    uint64_t enabled_ns = UINT64_MAX;
    for (const struct bank *bank = gauge->banks; bank < gauge->banks + set->pmu_count; bank++) {
        reading->enabled_ns = 0;
        if (!(bank->reads_registers && read_registers(bank, set->event_count, reading)) &&
            !(holds_leader(bank) && set_read(set, bank->leader, reading)))
            return false;
        enabled_ns = MIN(enabled_ns, reading->enabled_ns);
    }
    reading->enabled_ns = enabled_ns;
    return true;
}

bool gauge_reads_registers(const struct gauge *gauge)
{
    return gauge->banks[0].reads_registers;
}
