#include "record/doctor/doctor.h"

#include "base/clock.h"
#include "record/doctor/checks.h"

static const struct check checks[] = {
    {"CPU", check_machine},
    {"sampling", check_sampling},
    {"ptrace", check_ptrace},
    {"perf events", check_perf_events},
    {"attach", check_outside},
    {"counter names", check_counter_libraries},
    {"--counters", check_counter_groups},
    {"MPI", check_mpi},
    {"launchers", check_launchers},
    {"GPU", check_gpu},
    {"CUPTI", check_cupti},
    {"Python", check_python},
    {"R", check_r},
};

static uint64_t deadline_ns(uint32_t limit_s)
{
    return clock_ns(CLOCK_MONOTONIC) + limit_s * NS_PER_S;
}

void doctor_examine(uint32_t limit_s, struct answer *answer)
{
    checks_run(checks, COUNT_OF(checks), deadline_ns(limit_s), answer);
}

void doctor_examine_counters(const char *list, uint32_t limit_s, struct answer *answer)
{
    checks_run(&(struct check){"--counters", check_counter_list, list}, 1, deadline_ns(limit_s), answer);
}
