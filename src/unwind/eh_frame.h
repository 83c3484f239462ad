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

// A module's .eh_frame_hdr.
struct eh_frame_index {
    uint64_t address;
    uint64_t bias; // is added to the addresses in it

    // Each page that a search enters costs a system call, so the entries that all searches pass are cached.
    struct rule_cache *cache; // or null
    uint64_t code_start;      // see RULE_KEY_INDEX
};

// False if no entry covers `pc`.
bool eh_frame_find(struct memory *memory, struct eh_frame_index index, uint64_t pc,
                   struct unwind_entry *entry);
