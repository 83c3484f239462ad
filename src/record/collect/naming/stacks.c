#include "record/collect/naming/stacks.h"

#include "profile/format.h"
#include "record/collect/naming/mpi_frames.h"
#include "record/collect/naming/scripts.h"

static uint32_t marker_below(struct profile *profile, uint32_t parent, const char *name, uint32_t flags)
{
    struct function function = {.name = profile_intern(profile, name), .flags = FUNCTION_MARKER | flags};
    struct frame frame = {.function = profile_define(profile, ROW_FUNCTION, &function)};
    return profile_define(profile, ROW_STACK,
                          &(struct stack){parent, profile_define(profile, ROW_FRAME, &frame)});
}

static struct stack_step step_below(struct space *space, struct stack_step above, uint64_t frame,
                                    bool is_leaf)
{
    struct profile *profile = space->binaries->profile;
    struct stack_step step = {frame, above.stack, above.depth + 1};
    if (above.is_in_mpi)
        return (struct stack_step){frame, above.stack, above.depth, .is_in_mpi = true};
    const struct mapping *mapping = space_find(space, frame);
    uint32_t mpi = mpi_frame_at(space, mapping, frame);
    uint32_t script = frame_tag(frame) == TAG_SCRIPT ? scripts_frame(space, frame) : 0;
    if (mpi) {
        step.stack = profile_define(profile, ROW_STACK, &(struct stack){above.stack, mpi});
        step.is_in_mpi = true;
    } else if (script) {
        step.stack = profile_define(profile, ROW_STACK, &(struct stack){above.stack, script});
    } else if (frame_tag(frame) == TAG_SCRIPT) {
        step.stack = marker_below(profile, above.stack, "[unknown script]", 0);
    } else if (frame == FRAME_WORD(TAG_MARKER, MARKER_BROKEN)) {
        step.stack = marker_below(profile, above.stack, "[callers unknown]", FUNCTION_BROKEN);
    } else if (frame == FRAME_WORD(TAG_MARKER, MARKER_ELIDED)) {
        step.stack = marker_below(profile, above.stack, "[deep stack shortened]", 0);
    } else if (!mapping) {
        step.stack = marker_below(profile, above.stack, "[generated code]", 0);
    } else if (mapping->binary->is_ours) { // our wrappers are not the job's callers, but their time is shown
        step.stack = is_leaf ? marker_below(profile, above.stack, "[sonde]", 0) : above.stack;
    } else {
        const struct location *location =
            binaries_locate(space->binaries, mapping->binary, frame - mapping->bias, space->pid);
        // Past the format's limit, a frame keeps its function and loses what that inlines.
        struct location kept = *location;
        if (above.depth + kept.frame_count + TRACE_MAX_FRAMES > FORMAT_MAX_STACK_DEPTH)
            kept.frame_count = 1;
        step.stack = binaries_extend_stack(space->binaries, above.stack, &kept);
        step.depth = above.depth + kept.frame_count;
    }
    return step;
}

void stack_memo_free(struct stack_memo *memo)
{
    vec_free(&memo->steps);
}

uint32_t stacks_define(struct space *space, struct stack_memo *memo, const uint64_t *frames, size_t count)
{
    count = MIN(count, TRACE_MAX_FRAMES);
    if (memo->generation != space->generation)
        memo->steps.count = 0;
    memo->generation = space->generation;

    size_t shared = 0;
    while (shared < memo->steps.count && shared + 1 < count &&
           memo->steps.items[shared].frame == frames[count - 1 - shared])
        shared++;
    memo->steps.count = shared;
    struct stack_step step = shared ? memo->steps.items[shared - 1] : (struct stack_step){0};
    for (size_t left = count - shared; left > 0; left--) {
        step = step_below(space, step, frames[left - 1], left == 1);
        if (left > 1)
            VEC_PUSH(&memo->steps, step);
    }
    return step.stack;
}
