// The buffers in which CUPTI reports what has run on a device.
#pragma once

#include "hardware/nvidia/cupti.h"

// Returns CUPTI's error, or 0.
int activity_start(const struct cupti *cupti);

// Takes back all the buffers, with the operations that have not ended too.
void activity_stop(void);
