// Up to 3.10, no frame says which native call runs it. But each has a call of the evaluator to itself.
#include "unwind/python/walk.h"

struct evaluator {
    const struct trace *native;
    struct extent code, interpreter;
    uint64_t frame_bytes; // if some of its calls must be told by this
};

static uint64_t frame_bytes_at(const struct trace *native, uint32_t index)
{
    return index + 1 < native->count ? native->stack_pointers[index + 1] - native->stack_pointers[index] : 0;
}

static bool is_evaluator(const struct evaluator *evaluator, uint32_t index)
{
    uint64_t frame = evaluator->native->frames[index];
    return extent_holds(evaluator->code, frame) ||
           (evaluator->frame_bytes && extent_holds(evaluator->interpreter, frame) &&
            frame_bytes_at(evaluator->native, index) == evaluator->frame_bytes);
}

// An optimiser moves the evaluator's rare paths out of its symbol, but they keep the size of its frame.
static struct evaluator find_evaluator(const struct script_walk *walk)
{
    const uint64_t *facts = walk->interpreter->facts;
    struct evaluator evaluator = {
        walk->native, {facts[PYTHON_EVALUATOR_START], facts[PYTHON_EVALUATOR_END]}, walk->interpreter->code};
    uint32_t calls = 0, outermost = 0;
    for (uint32_t i = 0; i < walk->native->count; i++) {
        if (is_evaluator(&evaluator, i)) {
            calls++;
            outermost = i;
        }
    }
    if (calls && calls < walk->frames.count)
        evaluator.frame_bytes = frame_bytes_at(walk->native, outermost);
    return evaluator;
}

// They are paired from the root, since the innermost call may not have its frame yet; and from the leaf
// too, where a marker interrupts either stack.
void python_anchor(struct script_walk *walk)
{
    if ((walk->interpreter->version & 0xff) > 10)
        return;
    struct evaluator evaluator = find_evaluator(walk);
    const struct trace *native = walk->native;
    struct trace *script = &walk->frames;
    uint32_t calls = native->count, frames = script->count;
    for (; calls && frames && frame_tag(native->frames[calls - 1]) != TAG_MARKER &&
           frame_tag(script->frames[frames - 1]) != TAG_MARKER;
         calls--)
        if (is_evaluator(&evaluator, calls - 1))
            script->stack_pointers[--frames] = native->stack_pointers[calls - 1];
    for (uint32_t call = 0, frame = 0; call < calls && frame < frames; call++)
        if (is_evaluator(&evaluator, call))
            script->stack_pointers[frame++] = native->stack_pointers[call];
}
