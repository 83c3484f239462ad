#include "base/proc_stat.h"

#include "base/clock.h"

#include <signal.h>

// As proc(5) numbers them.
enum { STATE = 3, PPID, FLAGS = 9, MINFLT, CMINFLT, MAJFLT, CMAJFLT, UTIME, STIME, CUTIME, CSTIME };
enum { THREADS = 20, STARTTIME = 22, STARTSTACK = 28, PENDING_SIGNALS = 31 };

enum { EXITING = 0x4, FORKED_WITHOUT_EXEC = 0x40 };

// The name is in brackets, and may hold any byte, so it ends at the last one. Null if there is none.
static const char *after_name(const char *text)
{
    const char *end = NULL;
    for (; *text; text++)
        end = *text == ')' ? text + 1 : end;
    return end;
}

bool proc_parse_stat(const char *text, struct proc_stat *stat)
{
    const char *rest = after_name(text);
    if (!rest || *rest != ' ')
        return false;
    // Those that can be negative are not used.
    uint64_t field[PENDING_SIGNALS + 1] = {0};
    int number = STATE;
    for (const char *at = rest + 1; *at && number <= PENDING_SIGNALS; at++) {
        if (*at == ' ')
            number++;
        else
            field[number] = 10 * field[number] + (uint64_t)(*at - '0');
    }
    if (number <= STARTSTACK)
        return false;
    *stat = (struct proc_stat){
        .state = rest[1],
        .has_execed = !(field[FLAGS] & FORKED_WITHOUT_EXEC),
        // The kernel turns any fatal signal into a SIGKILL for each thread.
        .is_dying = field[FLAGS] & EXITING || field[PENDING_SIGNALS] >> (SIGKILL - 1) & 1,
        .parent_pid = (uint32_t)field[PPID],
        .threads = (uint32_t)field[THREADS],
        .minor_faults = field[MINFLT] + field[CMINFLT],
        .major_faults = field[MAJFLT] + field[CMAJFLT],
        .system_us = (field[STIME] + field[CSTIME]) * PROC_TICK_US,
        .children_cpu_us = (field[CUTIME] + field[CSTIME]) * PROC_TICK_US,
        .children_faults = field[CMINFLT],
        .started_ns = field[STARTTIME] * PROC_TICK_US * NS_PER_US,
        .first_stack_pointer = field[STARTSTACK],
    };
    return true;
}
