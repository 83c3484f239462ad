// --counters, on the supervisor's side. The whole run is counted from here, by events that
// the job inherits, so it works on any program and puts no descriptor into the job.
#pragma once

#include "hardware/counters/set.h"
#include "record/collect/protocol.h"
#include "record/launch/launch.h"

struct open_group {
    size_t set;
    int core; // or -1 for all
    int leader;
};

struct run_counters {
    struct plan *plan; // null if nothing is counted
    VEC(struct counter_set) sets;
    VEC(struct open_group) groups;
    VEC(int) fds;
    uint64_t start_ns;
    uint64_t sent_ns, due_ns; // of the counts so far; 0 for never
};

// An error if --counters or --sample-on names something unknown.
struct error *counters_check(const struct launch_options *options);

// Counts the programs that the caller starts from now on. `program` is the path of the first.
void counters_open(const struct launch_options *options, const char *program, struct run_counters *counters);
void counters_close(struct run_counters *counters);

// As fd_close_all_but, but the counters stay open too.
void counters_close_all_but(const struct run_counters *counters, const int *kept, size_t count);

// Sends the collector the counts so far, about once a slice. Returns when to call it again, or 0 for never.
uint64_t counters_send_if_due(struct run_counters *counters, int socket);

// Sends the collector the counts, and what could not be counted.
void counters_send(const struct run_counters *counters, const struct outcome *outcome, int socket);
