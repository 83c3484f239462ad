// The line in /proc/PID/stat, or in a thread's file of that name.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PROC_STAT_BYTES = 1024, // enough for the fields that are read
    PROC_TICK_US = 10000,   // the unit of its times, whatever the scheduler's tick
};

struct proc_stat {
    char state;
    bool has_execed; // since its fork
    bool is_dying;   // it is in its exit, or has been sent a fatal signal
    uint32_t parent_pid, threads;
    uint64_t minor_faults, major_faults, system_us; // with those of the children that it has waited for
    uint64_t children_cpu_us, children_faults;      // theirs alone; the faults are minor ones
    uint64_t started_ns;                            // on CLOCK_BOOTTIME, rounded down
    uint64_t first_stack_pointer; // 0 if it is hidden from us, or the process is in mid-exec or gone
};

// False, with nothing changed, if the text is no such line.
bool proc_parse_stat(const char *text, struct proc_stat *stat);
