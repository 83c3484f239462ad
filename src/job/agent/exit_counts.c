#include "job/agent/exit_counts.h"

#include "base/clock.h"
#include "job/agent/agent.h"

#include <fcntl.h>
#include <sys/resource.h>

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

// Only /proc has these, and only root may open a zombie's, so the collector would come too late.
static void read_io(struct exit_record *record)
{
    long fd = SYSCALL(openat, AT_FDCWD, "/proc/self/io", O_RDONLY | O_CLOEXEC), size = 0;
    if (fd >= 0) {
        size = SYSCALL(read, fd, record->io, sizeof record->io - 1);
        SYSCALL(close, fd);
    }
    record->io[MAX(size, 0)] = 0;
}

void exit_counts_fill(struct exit_record *record)
{
    struct rusage own = {0}, children = {0};
    SYSCALL(getrusage, RUSAGE_SELF, &own);
    SYSCALL(getrusage, RUSAGE_CHILDREN, &children);
    read_io(record);
    record->cpu_ns = agent_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    record->parent_pid = (uint64_t)SYSCALL(getppid);
    record->children_cpu_ns = timeval_ns(children.ru_utime) + timeval_ns(children.ru_stime);
    record->children_faults = (uint64_t)children.ru_minflt;
    record->system_ns = timeval_ns(own.ru_stime) + timeval_ns(children.ru_stime);
    record->minor_faults = (uint64_t)(own.ru_minflt + children.ru_minflt);
    record->major_faults = (uint64_t)(own.ru_majflt + children.ru_majflt);
    record->preemptions = (uint64_t)(own.ru_nivcsw + children.ru_nivcsw);
    record->times_blocked = (uint64_t)(own.ru_nvcsw + children.ru_nvcsw);
}
