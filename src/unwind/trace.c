#include "unwind/trace.h"

enum { HALF = TRACE_MAX_FRAMES / 2 };

static void reverse(uint64_t *first, uint64_t *end)
{
    for (; first + 1 < end; first++, end--) {
        uint64_t word = *first;
        *first = end[-1];
        end[-1] = word;
    }
}

// The second half was filled as a ring, whose oldest word is at `oldest`.
static void straighten(uint64_t *words, uint32_t oldest)
{
    reverse(words + HALF, words + HALF + oldest);
    reverse(words + HALF + oldest, words + TRACE_MAX_FRAMES);
    reverse(words + HALF, words + TRACE_MAX_FRAMES);
}

EACH_SAMPLE void trace_finish(struct trace *trace)
{
    trace->count = MIN(trace->depth, TRACE_MAX_FRAMES);
    if (LIKELY(trace->depth == trace->count))
        return;
    straighten(trace->frames, trace->depth % HALF);
    if (trace->keeps_pointers)
        straighten(trace->stack_pointers, trace->depth % HALF);
    trace->frames[HALF] = FRAME_WORD(TAG_MARKER, MARKER_ELIDED);
}
