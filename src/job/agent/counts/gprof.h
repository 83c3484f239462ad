// Counts of the calls in a program built with -p or -pg.
#pragma once

#include <stdint.h>

// This code is gone, and other functions may come to have its addresses.
void gprof_unload(uint64_t start, uint64_t size);
