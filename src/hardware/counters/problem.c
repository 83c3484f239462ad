#include "hardware/counters/problem.h"

static const struct problem_words words[PROBLEM_KINDS] = {
    [PROBLEM_REFUSED] = {"the kernel refused the event",
                         "ask for fewer events in one pair of braces, or see what `sonde doctor` lists"},
    [PROBLEM_NO_PMU] = {"this machine offers no hardware counters",
                        "run on bare metal, or in a VM with a virtual PMU; --counters os works here"},
    [PROBLEM_NOT_OFFERED] = {"this CPU has no such event"},
    [PROBLEM_PARANOID] =
        {"kernel.perf_event_paranoid forbids it",
         "ask your administrator for 2, for 1 if the event is in the kernel, or for CAP_PERFMON"},
    [PROBLEM_FILTERED] = {"perf events are blocked, as in a container by default",
                          "start the container with --cap-add PERFMON"},
    [PROBLEM_NO_LIBPFM] = {"its encoding differs between CPUs, and libpfm4 is not installed",
                           "load a libpfm4 or PAPI module, or ask your administrator for one"},
    [PROBLEM_NO_ENCODING] = {"libpfm4 knows no such event for this CPU",
                             "if the CPU is newer than libpfm4, update that, or give the event as rNNNN"},
    [PROBLEM_NO_PRESET] = {"PAPI does not have it here as a sum of the CPU's events", "see papi_avail"},
    [PROBLEM_NO_DESCRIPTOR] = {"too few file descriptors were free", "raise ulimit -n"},
    [PROBLEM_NO_LOCKED_MEMORY] =
        {"the counters' pages could not be locked in memory",
         "raise ulimit -l, or ask your administrator to raise kernel.perf_event_mlock_kb"},
    [PROBLEM_NO_MIGRATIONS] = {"this kernel has no /proc/PID/sched"},
    [PROBLEM_NEVER_SCHEDULED] = {"other events used the CPU's counters for the whole time",
                                 "count fewer events at once, or for longer"},
    [PROBLEM_RUN_MIGRATIONS] =
        {"outside regions they need perf events in the kernel, which are not allowed here",
         "`sonde report --cores` shows where each thread was seen"},
};

struct problem_words problem_describe(uint64_t problem)
{
    return words[problem && problem < PROBLEM_KINDS ? problem : PROBLEM_REFUSED];
}
