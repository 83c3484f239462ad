// Functions of ours in front of the driver's. They cost far less than CUPTI, and so see every call.
#pragma once

#include "hardware/nvidia/driver.h"

#include <link.h>

// Until then they only pass calls on.
void wrappers_start(const struct driver *driver);

// CUPTI's own calls are not the job's.
void wrappers_ignore(const struct link_map *cupti);
