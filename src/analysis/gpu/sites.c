#include "analysis/gpu/sites.h"

#include "analysis/gpu/startup.h"
#include "analysis/place.h"
#include "core/alloc.h"
#include "record/symbols/names.h"

#include <fnmatch.h>
#include <string.h>

bool gpu_tally_is_selected(const struct analysis *analysis, const struct tally *tally)
{
    // These are added up by a thread of the probe's, whichever made the launch.
    uint32_t process = profile_thread(analysis->profile, tally->thread)->process;
    return tally->kind == TALLY_GPU_WORK || (tally->kind == TALLY_GPU_CALL && tally->key == CALL_HELD)
               ? analysis->processes[process].is_selected && analysis->is_selected_region[tally->region]
               : analysis_selects_tally(analysis, tally);
}

char *gpu_readable_name(const struct profile *profile, uint32_t symbol)
{
    struct buffer name = {0};
    name_from_symbol(profile_string(profile, symbol), &name);
    buffer_text(&name, "");
    return name.bytes;
}

static bool starts_backward_pass(const struct profile *profile, uint32_t stack)
{
    const struct frame *frame = stack_tip(profile, stack);
    const char *name = function_name(profile, frame->function), *path = cell_file(profile, frame->file).text;
    return (strcmp(name, "backward") == 0 || strcmp(name, "grad") == 0) && path &&
           fnmatch("*/torch/autograd/__init__.py", path, 0) == 0;
}

static bool runs_backward_pass(const struct profile *profile, uint32_t stack)
{
    for (; stack; stack = profile_stack(profile, stack)->parent)
        if (strcmp(function_name(profile, stack_tip(profile, stack)->function),
                   "torch::autograd::Engine::thread_main") == 0)
            return true;
    return false;
}

// PyTorch runs a backward pass on threads of its own, which have no line of the user's. torch.compile
// also starts one, to trace it, from the line of the forward pass.
static struct site find_backward(const struct profile *profile, const struct site *by_stack)
{
    AUTO(alloc_free) uint8_t *startups = startup_of_stacks(profile);
    struct site found = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        if (!by_stack[id].own_frame || startups[id] || !starts_backward_pass(profile, id))
            continue;
        if (found.own_frame && found.own_frame != by_stack[id].own_frame)
            return (struct site){0};
        found = by_stack[id];
    }
    return found;
}

struct site gpu_site_of(struct gpu_sites *sites, uint32_t stack)
{
    const struct profile *profile = sites->analysis->profile;
    if (!sites->by_stack) {
        sites->by_stack = sites_find(sites->analysis);
        sites->backward = find_backward(profile, sites->by_stack);
    }
    struct site site = sites->by_stack[stack];
    if (!site.own_frame && sites->backward.own_frame && runs_backward_pass(profile, stack))
        site = sites->backward;
    return (struct site){.own_frame = site.own_frame, .function = site.function};
}

void gpu_sites_free(struct gpu_sites *sites)
{
    alloc_free(&sites->by_stack);
}

struct place gpu_place_of(const struct analysis *analysis, struct sheet *sheet, const struct site *site)
{
    struct place place = place_of_site(analysis, sheet, site);
    place.function = site->function ? place.function : NULL;
    return place;
}

bool gpu_stack_has_cache(const struct profile *profile, uint32_t stack)
{
    for (; stack; stack = profile_stack(profile, stack)->parent) {
        uint32_t module = profile_function(profile, stack_tip(profile, stack)->function)->module;
        if (library_caches_gpu_memory(module_path(profile, module)))
            return true;
    }
    return false;
}
