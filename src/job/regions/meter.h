// One thread's open counters, which are read where an outermost call of a region begins and ends.
#pragma once

#include "job/regions/region_thread.h"

// Null if there is nothing to count, or no memory.
struct meter *meter_open(void);
void meter_close(struct meter *meter);

// In the child of a fork.
void meter_abandon(struct meter *meter);

void meter_begin(struct region_thread *thread, struct node *node);

// In two steps, so that as little as possible of our own work is counted.
void meter_end(struct region_thread *thread, const struct node *node);
void meter_charge(struct region_thread *thread, struct node *node, struct account *account);
