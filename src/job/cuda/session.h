// Our use of CUPTI. It records, or is paused, or is detached from the driver: only then does it cost nothing.
#pragma once

#include "hardware/nvidia/cupti.h"
#include "hardware/nvidia/driver.h"

#include <stdbool.h>

// It starts to record. Returns CUPTI's error, or 0.
int session_start(const struct driver *driver, const struct cupti *cupti);

// For good. False if it had ended already, or is that of the parent of a fork.
bool session_stop(void);

// The second is quick, and does not notice a fork.
bool session_is_open(void);
bool session_was_open(void);

// One thread at a time may call these four, and no other may launch work meanwhile. The first is false if it
// is detached, and cannot attach just now.
bool session_record(bool may_attach);
void session_pause(void);
bool session_try_to_detach(void); // false if it still records
void session_notice_skipped(void);

// From now on it is at most paused.
void session_stay_attached(void);
bool session_can_detach(void);
bool session_can_pause(void);

// It must be recording.
void session_count_migrations(void);

// Takes in the work that has ended.
void session_flush(void);

// The last moment before which all the work that was recorded is known to have been taken in.
uint64_t session_settled_ns(void);
