// Names the setting behind a refusal. Whether something is allowed is found by trying it, never from these.
#pragma once

#include "record/doctor/answer.h"

#include <limits.h>

enum { GUARD_ABSENT = INT_MIN };

struct guards {
    int paranoid;    // kernel.perf_event_paranoid
    int yama;        // kernel.yama.ptrace_scope
    bool has_filter; // of seccomp's, on this process
};

struct guards guards_read(void);

// Each fills in the detail and the remedy. `is_denied` is for EACCES, as against EPERM and ENOSYS.
void refusal_of_perf(struct guards guards, bool is_denied, struct verdict *verdict, struct answer *answer);
void refusal_of_ptrace(struct guards guards, struct verdict *verdict, struct answer *answer);
