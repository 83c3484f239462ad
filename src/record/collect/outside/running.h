// Finds out, from outside, where a running thread is. Its script's frames are on the heap, and are read a
// moment after the sample while the thread runs on.
#pragma once

#include "record/collect/outside/tap.h"
#include "unwind/trace.h"

struct live_thread;

// From a tap's sample, whose registers it uses up. False if it must be tried again: see space_is_ready.
bool running_walk(struct live_thread *thread, struct tap_record *sample, struct trace *trace);

// With no tap, only a script's frames can be had. False if there are none, or the thread is blocked.
bool running_peek(struct live_thread *thread, struct trace *trace);
