// What a supervisor needs from the ranks' disk, which may hang. It asks through a process of its own, since a
// thread that is stuck in the kernel would keep it from exiting.
#pragma once

#include "core/error.h"

#include <stdbool.h>
#include <stdint.h>

// As store_reserve. If a disk does not answer, it sets `has_hung` and goes on to the next place.
char *slow_disk_reserve(const char *wanted, const char *name, const char *program, uint64_t launch_id,
                        bool *has_hung);

// An error if the folder cannot be listed in time.
struct error *slow_disk_check(const char *folder);

// The folder in which this host's ranks were saved after their first one hung or failed, or null.
char *slow_disk_find_moved(uint64_t launch_id);
