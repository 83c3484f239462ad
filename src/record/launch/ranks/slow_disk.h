// What a supervisor needs from the ranks' disk, which may hang. It asks through a process of its own, since a
// thread that is stuck in the kernel would keep it from exiting.
#pragma once

#include "core/error.h"

#include <stdint.h>

// As store_reserve. If the wanted disk does not answer, it tries the current folder, and then gives null.
char *slow_disk_reserve(const char *wanted, const char *name, const char *program, uint64_t launch_id);

// An error if the folder cannot be listed in time.
struct error *slow_disk_check(const char *folder);
