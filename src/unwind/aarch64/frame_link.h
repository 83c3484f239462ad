// How a function tells others where it was called from, without a walk.
#pragma once

#include <stdint.h>

// A copy, since the frame's own record may be signed, and does not tell where the frame ends.
struct frame_link {
    uint64_t caller_frame, return_address;
    const void *stack;
};

#ifdef __clang__ // its __builtin_dwarf_cfa is the frame pointer
#define ENTRY_STACK_POINTER() __builtin_sponentry()
#else
#define ENTRY_STACK_POINTER() __builtin_dwarf_cfa()
#endif

#define FRAME_LINK()                                                                          \
    &(struct frame_link)                                                                      \
    {                                                                                         \
        *(const uint64_t *)__builtin_frame_address(0), (uint64_t)__builtin_return_address(0), \
            ENTRY_STACK_POINTER()                                                             \
    }

// The caller's stack pointer.
static inline const void *frame_link_stack(const struct frame_link *link)
{
    return link->stack;
}
