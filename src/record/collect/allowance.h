// How often to save sums of which there may be very many, such as a counter for each peer or region: in each
// slice while that takes few rows, and else at least whenever the run has grown by a quarter.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct allowance {
    uint64_t spent_rows; // the caller adds those that it saves
    uint64_t slices;
    uint64_t due_us;
};

// Whether the rows so far are within what the slices so far allow.
bool allowance_is_left(const struct allowance *allowance);

// Call it at the end of each slice. True if the sums are to be saved now.
bool allowance_end_slice(struct allowance *allowance, uint64_t now_us, bool is_last);
