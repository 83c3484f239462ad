// Says what a blocked thread waits for: a file, the process at a pipe's other end, or a socket's peer.
#pragma once

#include <stdint.h>

struct live_thread;
struct wait_objects;

// A string of the profile, or 0. `call` is a system call's number and its first two arguments.
uint32_t wait_object(struct live_thread *thread, uint32_t state, const uint64_t call[3]);

void wait_objects_free(struct wait_objects **objects);
