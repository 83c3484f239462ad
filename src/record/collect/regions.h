// Turns the ids that an image gives its regions into rows of the profile.
#pragma once

#include "profile/rows.h"

struct live_process;
struct live_thread;

void regions_open(struct live_process *process);

// The child of a fork is inside the regions that its parent was in.
void regions_inherit(struct live_process *process, const struct live_process *parent);

// Returns the row.
uint32_t regions_define(struct live_process *process, uint32_t id, const struct region *region);

// 0 for an id that is not known.
uint32_t regions_row(const struct live_process *process, uint32_t id);

// The row of the region that a blocked thread is in.
uint32_t regions_look(const struct live_thread *thread);
