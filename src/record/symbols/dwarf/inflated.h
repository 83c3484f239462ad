// A compressed section that is unpacked as it is read, so that memory goes only to the parts in use.
//
// libdw wants each section whole, at one address. So it gets a mapping without access, and a fault there
// fills the block that was wanted: read it under guard_run, with a mender that calls inflated_mend.
#pragma once

#include "base/cursor.h"
#include "core/vec.h"

#include <zlib.h>

struct inflated {
    uint8_t *bytes;
    size_t size;
    struct cursor packed;
    VEC(z_stream *) starts; // the inflater's state at the start of each block that it has reached
};

// `method` is ELF's number for it. False if that is unknown, or the size cannot be had. `packed` must outlive
// the result. From where a zlib stream is damaged, it reads as zeros.
bool inflated_open(uint32_t method, struct cursor packed, uint64_t size, struct inflated *inflated);
void inflated_close(struct inflated *inflated);

// Unpacks one block towards the address, which faults again until it is reached.
// False if it is not in this section.
bool inflated_mend(struct inflated *inflated, const void *address);
