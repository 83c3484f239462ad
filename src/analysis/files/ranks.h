// How the ranks share a row's files and its time.
#pragma once

#include "analysis/analysis.h"
#include "analysis/files/files.h"

// One of a row's tallies.
struct file_part {
    uint32_t row, rank, tally;
};

// Fills in the cells about files and ranks. The parts are all of the row's, in order of rank.
void file_row_compare_ranks(const struct analysis *analysis, struct file_row *row,
                            const struct file_part *parts, size_t count);
