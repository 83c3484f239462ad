// An event as the kernel knows it, and the ways in which one can be named.
//
// This folder is used inside the job as well as by the command, so nothing in it exits or prints.
#pragma once

#include "hardware/counters/problem.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct event {
    uint32_t type;
    bool counts_user, counts_kernel;
    uint64_t config[3];
};

// Takes perf's names (`cycles`, `LLC-load-misses`, `r01c7`, `cpu/event=0xc7,umask=1/`, each with `:u`, `:k`
// or `:uk` if wanted), and then libpfm4's, which is loaded only if it comes to that.
enum counter_problem event_encode(const char *name, struct event *event);

typedef void name_visitor(void *context, const char *name);

// The names that perf has on every machine.
void event_each_generic_name(name_visitor *visit, void *context);

static inline bool event_is_software(const struct event *event, uint64_t config)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config[0] == config;
}
