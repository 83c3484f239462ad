#include "analysis/site.h"

#include "analysis/gpu/launch_stubs.h"
#include "analysis/place.h"
#include "core/alloc.h"

static bool is_named(const struct function *function)
{
    return function->name && !(function->flags & (FUNCTION_UNNAMED | FUNCTION_MARKER));
}

// What is known of a stack, on the way down from its root.
struct descent {
    bool is_anchored; // the site's function is the user's own, or a named one of the program
    uint32_t module;
    uint32_t speaker; // for the present run of frames in that module: the last named one, or else the last
};

static void descend(const struct analysis *analysis, uint32_t id, struct descent *descent, struct site *site)
{
    const struct profile *profile = analysis->profile;
    const struct stack *stack = profile_stack(profile, id);
    uint32_t function = profile_frame(profile, stack->frame)->function;
    uint32_t module = profile_function(profile, function)->module;
    bool has_name = is_named(profile_function(profile, function));
    bool is_own = stack->frame && analysis->stacks[id].own_frame == stack->frame;
    bool is_in_program =
        stack->parent && has_name && (profile_module(profile, module)->flags & MODULE_PROGRAM);
    bool enters_module = module != descent->module;

    if (is_own || (is_in_program && !site->own_frame)) {
        *site = (struct site){.own_frame = is_own ? stack->frame : 0, .function = function};
        descent->is_anchored = true;
    } else {
        if (!descent->is_anchored && (enters_module || !stack->parent))
            *site = (struct site){.function = descent->speaker ? descent->speaker : function};
        if (!site->call && has_name && function != site->function)
            site->call = function;
    }
    if (enters_module || has_name || !is_named(profile_function(profile, descent->speaker)))
        descent->speaker = function;
    descent->module = module;
}

struct site *sites_find(const struct analysis *analysis)
{
    uint32_t count = profile_count(analysis->profile, ROW_STACK);
    struct site *sites = alloc_zeroed(count, sizeof *sites);
    AUTO(alloc_free) struct descent *descents = alloc_zeroed(count, sizeof *descents);
    for (uint32_t id = 1; id < count; id++) {
        uint32_t parent = stack_caller(analysis, id);
        sites[id] = sites[parent];
        descents[id] = descents[parent];
        if (!stack_ends_in_launch_stub(analysis, id))
            descend(analysis, id, &descents[id], &sites[id]);
    }
    return sites;
}

struct site site_of(const struct site *sites, uint32_t stack, uint32_t state)
{
    struct site site = sites[stack];
    site.state = MIN(state, (uint32_t)STATE_OTHER);
    return site;
}

struct place place_of_site(const struct analysis *analysis, struct sheet *sheet, const struct site *site)
{
    const struct profile *profile = analysis->profile;
    struct place place = place_of_frame(analysis, sheet, profile_frame(profile, site->own_frame));
    place.function = function_name(profile, site->function);
    place.state = state_name(site->state);
    place.call = cell_string(profile, profile_function(profile, site->call)->name).text;
    return place;
}
