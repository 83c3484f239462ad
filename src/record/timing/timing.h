// Runs a command as GNU time does: with nothing loaded into it, and no profile.
#pragma once

#include "core/buffer.h"
#include "core/error.h"

#include <stdbool.h>
#include <sys/resource.h>

// The figures that take polling. Each is NaN if it is not known.
struct watched {
    double memory_kib, gpu_memory_kib, gpu_percent;
};

struct timing {
    char **command;
    int wait_status;
    uint64_t wall_us;
    struct rusage usage;
    struct watched watched;
};

// Measures what `format` needs. A command that cannot be run says so itself, and exits with 126 or 127.
struct error *timing_run(char **command, const char *format, struct timing *timing);

extern const char timing_default_format[], timing_portable_format[], timing_verbose_format[];

// Appends the report, with its newline.
void timing_format(const struct timing *timing, const char *format, struct buffer *out);

// Appends a line that tells how the command failed, if it did.
void timing_format_failure(const struct timing *timing, struct buffer *out);
