// Sonde's own processes and threads count against the same limits as the job's: `ulimit -u` and pids.max.
#pragma once

#include "core/error.h"

// An error if so few more can be started that the job might need the ones that sonde would take.
struct error *headroom_check(void);
