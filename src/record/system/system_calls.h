// Sorts the system calls that block into kinds of waiting.
#pragma once

#include "profile/rows.h"

// What a thread of process `pid` waits for, if it is blocked in this system call, with these six arguments.
enum thread_state system_call_state(uint32_t pid, uint64_t number, const uint64_t *arguments);
