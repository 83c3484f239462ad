// The beginning and the end of a call of a region.
#pragma once

#include "job/regions/region_thread.h"

// Takes any name. `parent` is null for the calling thread's innermost region.
void call_begin_under(const struct node *parent, const char *text, size_t size);

// For a child of the innermost region. False, with nothing done, if call_begin_under is needed after all.
bool call_begin_known(struct region_thread *thread, struct node *node);

// Ends the innermost call, which must exist.
void call_end(struct region_thread *thread);
