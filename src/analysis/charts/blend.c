// The tree of two sides, as tree.h declares it.
#include "analysis/charts/tree.h"
#include "analysis/place.h"
#include "core/alloc.h"

// The stacks of all the runs in one profile, where a function is known by its name alone.
struct blend {
    struct profile *profile;
    VEC(uint32_t) frame_of_name;
    uint32_t own_file; // stands for all of the user's source
    struct tree tree;
};

static uint32_t blend_function(struct blend *blend, const struct analysis *run, uint32_t id)
{
    struct profile *profile = blend->profile;
    const struct function *function = profile_function(run->profile, id);
    uint32_t name = profile_intern(profile, function_name(run->profile, id));
    while (blend->frame_of_name.count <= name)
        VEC_PUSH(&blend->frame_of_name, 0);
    if (blend->frame_of_name.items[name])
        return blend->frame_of_name.items[name];
    struct module module = {profile_intern(profile, cell_module(run->profile, function->module).text)};
    struct function blended = {name, profile_define(profile, ROW_MODULE, &module),
                               run->is_own_file[function->file] ? blend->own_file : 0,
                               .language = function->language, .flags = function->flags};
    struct frame frame = {profile_define(profile, ROW_FUNCTION, &blended)};
    return blend->frame_of_name.items[name] = profile_define(profile, ROW_FRAME, &frame);
}

// The bin is 0 for before and 1 for after.
static void blend_run(struct blend *blend, const struct analysis *run, uint32_t bin, size_t runs)
{
    const struct profile *profile = run->profile;
    AUTO(alloc_free) uint32_t *frames = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *frames);
    AUTO(alloc_free) uint32_t *stacks = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *stacks);
    for (uint32_t id = 0; id < profile_count(profile, ROW_STACK); id++) {
        if (id && run->stacks[id].size) {
            uint32_t function = stack_tip(profile, id)->function;
            frames[function] = frames[function] ?: blend_function(blend, run, function);
            struct stack stack = {stacks[profile_stack(profile, id)->parent], frames[function]};
            stacks[id] = profile_define(blend->profile, ROW_STACK, &stack);
        }
        if (run->stacks[id].self_us)
            VEC_PUSH(
                &blend->tree.loads,
                ((struct load){bin, stacks[id], .time_us = (double)run->stacks[id].self_us / (double)runs}));
    }
}

struct tree tree_of_sides(const struct side sides[2], struct profile *profile)
{
    static const bool is_own_file[] = {false, true};
    struct blend blend = {profile,
                          .own_file =
                              profile_define(profile, ROW_FILE, &(struct file){.flags = FILE_MISSING}),
                          {profile, is_own_file}};
    for (uint32_t side = 0; side < 2; side++)
        for (size_t run = 0; run < sides[side].count; run++)
            blend_run(&blend, sides[side].runs[run], side, sides[side].count);
    vec_free(&blend.frame_of_name);
    tree_prune(&blend.tree);
    return blend.tree;
}
