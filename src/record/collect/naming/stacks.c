#include "record/collect/naming/stacks.h"

#include "core/alloc.h"
#include "profile/format.h"
#include "record/collect/naming/mpi_frames.h"
#include "record/collect/naming/scripts.h"

#include <stdlib.h>

#define PROVISIONAL (1U << 31)

// A frame, with all that is needed to name it after its process has gone.
struct raw_frame {
    struct job_binary *binary; // or null
    uint64_t address;          // as in the binary; without one, the frame's word
    struct script_position script;
    uint32_t parent, is_leaf;
};

struct pending_stack {
    struct raw_frame frame;
    struct stack_step step; // that of the parent until it is named
    uint32_t pid;
};

struct pending_id {
    struct raw_frame frame;
    uint64_t id;
};

struct pending_stacks {
    VEC(struct pending_stack) all; // by provisional id
    size_t named;                  // they are named in order
    struct table ids;              // of those that came since all were last named
};

static uint32_t marker_below(struct profile *profile, uint32_t parent, const char *name, uint32_t flags)
{
    struct function function = {.name = profile_intern(profile, name), .flags = FUNCTION_MARKER | flags};
    struct frame frame = {.function = profile_define(profile, ROW_FUNCTION, &function)};
    return profile_define(profile, ROW_STACK,
                          &(struct stack){parent, profile_define(profile, ROW_FRAME, &frame)});
}

static bool needs_location(const struct raw_frame *frame)
{
    return frame->binary && (!frame->binary->is_ours || is_mpi_probe(frame->binary));
}

static bool has_name(struct binaries *binaries, const struct raw_frame *frame)
{
    if (frame->script.code)
        return scripts_has_name(binaries, frame->script);
    return !needs_location(frame) || binaries_known_location(frame->binary, frame->address);
}

// By the names that are known now.
static struct stack_step step_below(struct binaries *binaries, struct stack_step above,
                                    const struct raw_frame *frame)
{
    if (above.is_closed)
        return above;
    struct profile *profile = binaries->profile;
    struct stack_step step = {.stack = above.stack, .depth = above.depth + 1};
    const struct location *location =
        frame->binary ? binaries_known_location(frame->binary, frame->address) : NULL;
    uint32_t mpi = location ? mpi_frame_at(binaries, frame->binary, location) : 0;
    uint32_t script = frame->script.code ? scripts_frame(binaries, frame->script) : 0;
    if (mpi) {
        step.stack = profile_define(profile, ROW_STACK, &(struct stack){above.stack, mpi});
        step.is_closed = true;
    } else if (location && location->phase) {
        step.stack = marker_below(profile, above.stack, location->phase, 0);
        step.is_closed = true;
    } else if (script) {
        step.stack = profile_define(profile, ROW_STACK, &(struct stack){above.stack, script});
    } else if (!frame->binary && frame_tag(frame->address) == TAG_SCRIPT) {
        step.stack = marker_below(profile, above.stack, "[unknown script]", 0);
    } else if (!frame->binary && frame->address == FRAME_WORD(TAG_MARKER, MARKER_BROKEN)) {
        step.stack = marker_below(profile, above.stack, "[callers unknown]", FUNCTION_BROKEN);
    } else if (!frame->binary && frame->address == FRAME_WORD(TAG_MARKER, MARKER_ELIDED)) {
        step.stack = marker_below(profile, above.stack, "[deep stack shortened]", 0);
    } else if (!frame->binary) {
        step.stack = marker_below(profile, above.stack, GENERATED_CODE_NAME, 0);
    } else if (frame->binary->is_ours) { // our wrappers are not the job's callers, but their time is shown
        step.stack = frame->is_leaf ? marker_below(profile, above.stack, "[sonde]", 0) : above.stack;
        step.spinning = above.spinning;
    } else if (!location) {
        step.stack = profile_define(
            profile, ROW_STACK, &(struct stack){above.stack, binaries_unread_frame(binaries, frame->binary)});
    } else {
        // Past the format's limit, a frame keeps its function and loses what that inlines.
        struct location kept = *location;
        if (above.depth + kept.frame_count + TRACE_MAX_FRAMES > FORMAT_MAX_STACK_DEPTH)
            kept.frame_count = 1;
        step.stack = binaries_extend_stack(binaries, above.stack, &kept);
        step.depth = above.depth + kept.frame_count;
        step.spinning = spinning_below(above.spinning, frame->binary, location);
        if (frame->is_leaf && step.spinning.waiting)
            step.stack =
                profile_define(profile, ROW_STACK,
                               &(struct stack){step.stack, spinning_frame(profile, step.spinning.waiting)});
    }
    return step;
}

bool stacks_is_pending(const struct binaries *binaries, uint32_t stack)
{
    return stack & PROVISIONAL && (stack & ~PROVISIONAL) >= binaries->pending->named;
}

// Recursion is as deep as a trace.
static struct stack_step settle(struct binaries *binaries, struct stack_step step)
{
    if (!(step.stack & PROVISIONAL))
        return step;
    const struct pending_stack *pending = &binaries->pending->all.items[step.stack & ~PROVISIONAL];
    if (!stacks_is_pending(binaries, step.stack))
        return pending->step;
    return step_below(binaries, settle(binaries, pending->step), &pending->frame);
}

uint32_t stacks_row(struct binaries *binaries, uint32_t stack)
{
    return settle(binaries, (struct stack_step){.stack = stack}).stack;
}

static void name_next(void *argument)
{
    struct binaries *binaries = argument;
    struct pending_stacks *pending = binaries->pending;
    struct pending_stack next = pending->all.items[pending->named];
    struct stack_step above = settle(binaries, next.step);
    if (!above.is_closed && next.frame.script.code)
        scripts_name(binaries, next.frame.script, next.pid);
    else if (!above.is_closed && needs_location(&next.frame))
        binaries_locate(binaries, next.frame.binary, next.frame.address, next.pid);
    pending->all.items[pending->named++].step = step_below(binaries, above, &next.frame);
    if (pending->named == pending->all.count)
        table_free(&pending->ids);
}

static struct stack_step put_off(struct space *space, struct stack_step above, const struct raw_frame *frame)
{
    struct binaries *binaries = space->binaries;
    if (!binaries->pending) {
        binaries->pending = alloc_zeroed(1, sizeof *binaries->pending);
        binaries->pending->ids = TABLE_OF(struct pending_id, id);
    }
    bool is_new;
    struct pending_id *known = table_upsert(&binaries->pending->ids, frame, &is_new);
    if (is_new)
        known->id = VEC_PUSH(&binaries->pending->all, (struct pending_stack){*frame, above, space->pid});
    struct stack_step step = {.stack = PROVISIONAL | (uint32_t)known->id};
    // A file is opened at once, before the job can remove it. The rest can wait until the stack is to be
    // saved.
    bool is_urgent = frame->script.code ? !scripts_has_name(binaries, frame->script)
                                        : needs_location(frame) && !frame->binary->module;
    if (is_new)
        (is_urgent ? worker_add : worker_add_later)(&binaries->worker, name_next, binaries);
    return stacks_is_pending(binaries, step.stack) ? step : settle(binaries, step);
}

static struct stack_step add_frame(struct space *space, struct stack_step above, uint64_t word, bool is_leaf)
{
    if (above.is_closed)
        return above;
    const struct mapping *mapping = space_find(space, word);
    struct raw_frame frame = {mapping ? mapping->binary : NULL, word - (mapping ? mapping->bias : 0),
                              .parent = above.stack, .is_leaf = is_leaf};
    if (frame_tag(word) == TAG_SCRIPT)
        frame.script = scripts_position(space, word);
    if (above.stack & PROVISIONAL || !has_name(space->binaries, &frame))
        return put_off(space, above, &frame);
    return step_below(space->binaries, above, &frame);
}

void stacks_free(struct pending_stacks **pending)
{
    if (*pending)
        vec_free(&(*pending)->all);
    free(*pending);
    *pending = NULL;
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
           memo->steps.items[shared].frame == frames[count - 1 - shared] &&
           !(memo->steps.items[shared].stack & PROVISIONAL))
        shared++;
    memo->steps.count = shared;
    struct stack_step step = shared ? memo->steps.items[shared - 1] : (struct stack_step){0};
    for (size_t left = count - shared; left > 0; left--) {
        step = add_frame(space, step, frames[left - 1], left == 1);
        step.frame = frames[left - 1];
        if (left > 1)
            VEC_PUSH(&memo->steps, step);
    }
    return step.stack;
}
