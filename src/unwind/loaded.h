// What the headers of a program or library say of it, as it lies in a process's memory.
#pragma once

#include "unwind/memory.h"

enum { BUILD_ID_MAX_BYTES = 32 };

struct loaded_module {
    uint64_t start, end;               // of its code
    uint64_t bias;                     // added to the addresses in its file
    uint64_t dynamic;                  // its dynamic section, or 0
    uint64_t unwind_index;             // its .eh_frame_hdr, or 0
    uint64_t tables_start, tables_end; // the segment that holds that
    uint64_t data_start, data_end;     // of its variables
    uint64_t build_id_size;
    uint8_t build_id[BUILD_ID_MAX_BYTES];
};

// From the address of its ELF header. False if there is none, or the module has no code.
bool loaded_module_at(struct memory *memory, uint64_t header, struct loaded_module *module);

// From its program headers, for a program whose ELF header is not known.
bool loaded_module_from(struct memory *memory, uint64_t program_headers, uint64_t count, uint64_t bias,
                        struct loaded_module *module);
