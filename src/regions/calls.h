// The beginning and the end of a call of a region.
#pragma once

#include "regions/lane.h"

// Takes any name. `parent` is null for the calling thread's innermost region.
void call_begin_under(const struct node *parent, const char *text, size_t size);

// Ends the innermost call, which must exist.
void call_end(struct lane *lane);
