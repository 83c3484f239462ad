// A stack as a walker finds it, leaf first. One that is too deep keeps both its ends.
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

// A frame is a word, whose top byte says what it is.
enum frame_tag {
    TAG_NATIVE, // an address inside the instruction that was running, or inside the call
    TAG_MARKER, // enum frame_marker
    TAG_SCRIPT, // see unwind/script.h
};

enum frame_marker {
    MARKER_BROKEN, // the walk stopped short of the thread's start
    MARKER_ELIDED, // frames were left out here
};

enum { FRAME_TAG_SHIFT = 56, TRACE_MAX_FRAMES = 512 };

#define FRAME_WORD(tag, value) ((uint64_t)(tag) << FRAME_TAG_SHIFT | (value))

static inline enum frame_tag frame_tag(uint64_t frame)
{
    return (enum frame_tag)(frame >> FRAME_TAG_SHIFT);
}

struct trace {
    uint32_t count;      // of `frames`, after trace_finish
    uint32_t depth;      // all that were pushed
    bool keeps_pointers; // whether to fill `stack_pointers`, by which other frames can be put in order
    uint64_t frames[TRACE_MAX_FRAMES];
    uint64_t stack_pointers[TRACE_MAX_FRAMES];
};

// Where the frame at this depth is until trace_finish.
static inline uint32_t trace_slot(uint32_t depth)
{
    enum { HALF = TRACE_MAX_FRAMES / 2 };
    return LIKELY(depth < HALF) ? depth : HALF + depth % HALF;
}

static inline void trace_push(struct trace *trace, uint64_t frame, uint64_t stack_pointer)
{
    uint32_t index = trace_slot(trace->depth++);
    trace->frames[index] = frame;
    if (trace->keeps_pointers)
        trace->stack_pointers[index] = stack_pointer;
}

// Call it after the last push.
void trace_finish(struct trace *trace);
