#include "analysis/site.h"

#include "analysis/place.h"
#include "core/alloc.h"

static bool is_named(const struct function *function)
{
    return function->name && !(function->flags & (FUNCTION_UNNAMED | FUNCTION_MARKER));
}

static bool is_in_program(const struct profile *profile, uint32_t function)
{
    return profile_module(profile, profile_function(profile, function)->module)->flags & MODULE_PROGRAM;
}

struct site *sites_find(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct site *sites = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *sites);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack *stack = profile_stack(profile, id);
        uint32_t function = profile_frame(profile, stack->frame)->function;
        bool has_name = is_named(profile_function(profile, function));
        struct site site = sites[stack->parent];
        if (stack->frame && analysis->stacks[id].own_frame == stack->frame)
            site = (struct site){.own_frame = stack->frame, .function = function};
        else if (!site.own_frame && (!site.function || is_in_program(profile, function)))
            site = (struct site){.function = function};
        else if (!site.own_frame && !is_in_program(profile, site.function))
            site.function = has_name ? function : site.function;
        else if (!site.call && has_name)
            site.call = function;
        sites[id] = site;
    }
    return sites;
}

struct site site_of(const struct site *sites, uint32_t stack, uint32_t state)
{
    struct site site = sites[stack];
    site.state = MIN(state, (uint32_t)STATE_OTHER);
    return site;
}

void site_cells(const struct analysis *analysis, const struct site *site, struct sheet *sheet,
                union cell *cells)
{
    static const char *const states[STATE_COUNT] = {
        [STATE_RUNNING] = "running", [STATE_SLEEP] = "sleep",     [STATE_LOCK] = "lock",
        [STATE_PIPE] = "pipe",       [STATE_DISK] = "disk",       [STATE_NETWORK] = "network",
        [STATE_CHILD] = "child",     [STATE_POLL] = "poll",       [STATE_TERMINAL] = "terminal",
        [STATE_SIGNAL] = "signal",   [STATE_STOPPED] = "stopped", [STATE_OTHER] = "other",
    };
    const struct profile *profile = analysis->profile;
    const struct frame *own = profile_frame(profile, site->own_frame);
    *cells++ = cell_function(profile, site->function);
    *cells++ = cell_file(profile, own->file);
    *cells++ = cell_nonzero(own->line);
    *cells++ = cell_text(states[site->state]);
    *cells++ = cell_string(profile, profile_function(profile, site->call)->name);
    *cells++ = cell_source(analysis, sheet, own);
    *cells = cell_is_stale(profile, own);
}
