// How much memory a job's processes hold together, with shared pages counted once.
#pragma once

#include <stdint.h>

struct job;
struct live_process;

// Reads a process's resident sizes, which is cheap.
void footprint_read_process(struct live_process *process);

// From the processes as they were just polled.
uint64_t footprint_kib(struct job *job);
