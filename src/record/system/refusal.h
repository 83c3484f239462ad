// Names the setting behind a refusal. Whether something is allowed is found by trying it, never from these.
#pragma once

#include <limits.h>
#include <stdbool.h>

enum { GUARD_ABSENT = INT_MIN };

struct guards {
    int paranoid;    // kernel.perf_event_paranoid
    int yama;        // kernel.yama.ptrace_scope
    bool has_filter; // of seccomp's, on this process
};

struct guards guards_read(void);

struct blame {
    char why[64];
    const char *remedy; // for a user with no root
};

// `is_denied` is for EACCES, as against EPERM and ENOSYS.
struct blame refusal_of_perf(struct guards guards, bool is_denied);

// `has_agent`: the process names sonde as its tracer, which is enough for Yama's scope 1.
struct blame refusal_of_ptrace(struct guards guards, bool has_agent);
