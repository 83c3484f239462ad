// How a function tells others where it was called from, without a walk.
#pragma once

#include <stdint.h>

// What a frame pointer points at.
struct frame_link {
    uint64_t caller_frame, return_address;
};

#define FRAME_LINK() __builtin_frame_address(0)

// The caller's stack pointer.
static inline const void *frame_link_stack(const struct frame_link *link)
{
    return link + 1;
}
