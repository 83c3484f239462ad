// libpfm4 knows each CPU's own events by name. It is loaded when it is first needed.
#pragma once

#include "hardware/counters/event.h"

enum counter_problem libpfm_encode(const char *name, struct event *event);

// The events of the CPU that it has recognised, without their unit masks.
void libpfm_each_name(name_visitor *visit, void *context);

// That CPU, in words. Null if the library is missing, and "" if it does not know the CPU.
const char *libpfm_cpu(void);
