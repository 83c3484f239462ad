// The buffers in which CUPTI reports what has run on a device.
#pragma once

#include "hardware/nvidia/cupti.h"

#include <stdbool.h>

// These two return CUPTI's error, or 0. The first is needed each time that CUPTI is attached.
int activity_prepare(const struct cupti *cupti);
int activity_switch(bool is_on);

bool activity_count_migrations(void);

// Whether CUPTI has given back all its buffers, as it does in a flush if all their work has ended.
bool activity_is_settled(void);

// Adds up the skipped launches whose turn has come.
void activity_replay(bool is_last);
