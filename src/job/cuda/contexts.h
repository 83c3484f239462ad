// The contexts in which work may be running that CUPTI does not know of. One thread at a time may be in here.
#pragma once

#include "hardware/nvidia/driver.h"

#include <stdbool.h>

void contexts_add_current(const struct driver *driver);

// Before one may be destroyed.
void contexts_forget(void);

// Whether all their work ends in so long. No graph may be being captured: see cuCtxRecordEvent in cuda.h.
bool contexts_await_idle(const struct driver *driver, uint64_t patience_ns);
