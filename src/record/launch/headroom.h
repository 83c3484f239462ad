// Sonde's own processes and threads count against the same limit as the job's: `ulimit -u`.
#pragma once

#include "core/error.h"

// An error if so few more can be started that the job might need the ones that sonde would take.
struct error *headroom_check(void);
