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

// The first four bytes of an .eh_frame_hdr whose numbers are all plain and of 32 bits.
enum { EH_FRAME_ABSOLUTE_INDEX = 0x03030301 };

// The entry that starts at `fde`. False if it is damaged, or a CIE.
bool eh_frame_read(struct memory *memory, uint64_t fde, struct unwind_entry *entry);

// Goes through a whole .eh_frame. False if no entry covers `pc`.
bool eh_frame_scan(struct memory *memory, struct address_range frames, uint64_t pc,
                   struct unwind_entry *entry);

// `index` is the address of the module's .eh_frame_hdr, and `bias` is added to the addresses in that. False
// if no entry covers `pc`.
bool eh_frame_find_moved(struct memory *memory, uint64_t index, uint64_t bias, uint64_t pc,
                         struct unwind_entry *entry);

// For the module's own index, which moves with it.
static inline bool eh_frame_find(struct memory *memory, uint64_t index, uint64_t pc,
                                 struct unwind_entry *entry)
{
    return eh_frame_find_moved(memory, index, 0, pc, entry);
}
