// CPU time by instruction, and the machine code of the functions that have most of it. Stacks go down only
// to lines, which keeps them few; this keeps the rest.
#pragma once

#include "record/collect/naming/binaries.h"
#include "record/collect/recording.h"

struct hot_code {
    struct table instructions, functions;
    uint64_t total_us, next_write_us;
};

void hot_code_open(struct hot_code *hot);
void hot_code_close(struct hot_code *hot);

// The address is as in the file.
void hot_code_add(struct hot_code *hot, struct job_binary *binary, uint64_t address, uint64_t weight_us);

// Has the binaries' worker write what has been added since the last time. That is due ever less often, and at
// the end.
bool hot_code_is_due(const struct hot_code *hot, uint64_t now_us);
void hot_code_write(struct hot_code *hot, struct recording *recording, uint64_t now_us);
