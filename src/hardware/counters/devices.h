// The PMUs that the kernel describes in /sys/bus/event_source/devices.
#pragma once

#include "base/compiler.h"
#include "hardware/counters/event.h"

enum { MOST_CORE_KINDS = 2 };

// Takes `PMU/TERM,.../`, where a term is `FIELD=NUMBER`, a one-bit field or an event; or an event of the
// CPU's by itself. Leaves `counts_kernel` set for a PMU that cannot tell the modes apart.
bool device_encode(const char *name, struct event *event);

// The types of the PMUs of a hybrid CPU's two kinds of core. False on any other.
bool device_hybrid_types(uint32_t types[MOST_CORE_KINDS]);

// Whether the kernel drives a PMU of the CPU's. It needs no permission.
bool device_has_cpu(void);

// Reads a short file of /sys or /proc, without its last newline. False if it cannot.
PRINTF(3) bool kernel_text(char *text, size_t capacity, const char *path_format, ...);
