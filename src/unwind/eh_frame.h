// Finds the entry of .eh_frame that describes an address. The format is in the Linux Standard Base.
#pragma once

#include "unwind/memory.h"

struct address_range {
    uint64_t start, end;
};

struct unwind_entry {
    struct address_range code;
    struct address_range shared_program, own_program; // the call-frame instructions of the CIE and the FDE
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_register;
    bool is_signal_frame;
};

// `index` is the address of the module's .eh_frame_hdr. False if no entry covers `pc`.
bool eh_frame_find(struct memory *memory, uint64_t index, uint64_t pc, struct unwind_entry *entry);
