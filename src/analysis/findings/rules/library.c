// Time that goes to one kind of library call.
#include "analysis/code/scripts.h"
#include "analysis/findings/rules/rules.h"
#include "core/file.h"

#include <string.h>

static bool is_in_script(struct evidence *evidence, const struct activity_total *total)
{
    return evidence_activities(evidence)->stacks[total->stack].is_in_script;
}

bool judge_reference_blas(struct evidence *evidence, struct finding *finding)
{
    const struct activity_total *blas =
        finding_weigh_activity(finding, evidence, ACTIVITY_REFERENCE_BLAS, 0.1);
    if (!blas)
        return false;
    const struct profile *profile = evidence->analysis->profile;
    uint32_t function = stack_tip(profile, blas->stack)->function;
    const char *library = cell_module(profile, profile_function(profile, function)->module).text;
    finding->text = text_format("%.0f%% of the CPU time is in the reference BLAS: %s in %s.",
                                evidence_percent(evidence, blas->cpu_s), function_name(profile, function),
                                path_name(library ?: "the program"));
    finding->advice =
        text_copy("Use OpenBLAS, BLIS or MKL, which have the same calls. With OpenBLAS installed, "
                  "set LD_PRELOAD=libopenblas.so.0.");
    return true;
}

// The stack at which the activity was entered.
static uint32_t entry_of(struct evidence *evidence, const struct activity_total *total)
{
    const struct stack_activity *stacks = evidence_activities(evidence)->stacks;
    uint32_t entry = total->stack, caller;
    while (stacks[caller = profile_stack(evidence->analysis->profile, entry)->parent].kind ==
           stacks[entry].kind)
        entry = caller;
    return entry;
}

// Whether the user's own compiled code makes the calls, perhaps through the C or C++ library. What another
// library does inside is not theirs to change.
static bool is_own_call(struct evidence *evidence, const struct activity_total *total)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    uint32_t own_frame = analysis->stacks[total->stack].own_frame;
    uint32_t caller = profile_stack(profile, entry_of(evidence, total))->parent;
    while (caller && function_library(analysis, stack_tip(profile, caller)->function) & LIBRARIES_OF_SYSTEM)
        caller = profile_stack(profile, caller)->parent;
    const struct function *own = profile_function(profile, profile_frame(profile, own_frame)->function);
    return own_frame && !function_is_script(own) &&
           own->module == profile_function(profile, stack_tip(profile, caller)->function)->module;
}

bool judge_maths_heavy(struct evidence *evidence, struct finding *finding)
{
    const struct profile *profile = evidence->analysis->profile;
    const struct activity_total *maths = finding_weigh_activity(finding, evidence, ACTIVITY_MATHS, 0.4);
    if (!maths || !is_own_call(evidence, maths))
        return false;
    uint32_t call = entry_of(evidence, maths);
    const char *name = function_name(profile, stack_tip(profile, call)->function);
    finding->text =
        text_format("%.0f%% of the CPU time is in maths functions such as %s, one number at a time.",
                    evidence_percent(evidence, maths->cpu_s), name);
    finding->advice =
        strstr(name, "pow")
            ? text_copy("Where the exponent is a whole number or a half, multiply and use sqrt instead.")
            : text_format(
                  "Compute a value once if it is used again. In a simple loop, GCC's -O3 %s -ffast-math "
                  "calls vector versions, which round differently.",
                  evidence_vectors(evidence).flag);
    return true;
}

bool judge_allocator_heavy(struct evidence *evidence, struct finding *finding)
{
    const struct activity_total *heap = finding_weigh_activity(finding, evidence, ACTIVITY_ALLOCATING, 0.2);
    if (!heap)
        return false;
    finding->text = text_format("%.0f%% of the CPU time goes to allocating and freeing memory.",
                                evidence_percent(evidence, heap->cpu_s));
    finding->advice =
        text_copy(is_in_script(evidence, heap) && evidence_looped_line(evidence, heap->stack)
                      ? "Make fewer temporary objects: allocate arrays once, and update them in place."
                  : is_own_call(evidence, heap)
                      ? "Allocate once, outside the loop, and reuse the memory."
                      : "Try a faster allocator. With mimalloc installed, set LD_PRELOAD=libmimalloc.so.");
    return true;
}

// Without the source there is nothing to try.
bool judge_copy_heavy(struct evidence *evidence, struct finding *finding)
{
    const struct activity_total *copies = finding_weigh_activity(finding, evidence, ACTIVITY_COPYING, 0.25);
    if (!copies || !(is_in_script(evidence, copies) ? evidence_looped_line(evidence, copies->stack)
                                                    : is_own_call(evidence, copies)))
        return false;
    finding->text = text_format("%.0f%% of the CPU time goes to copying memory.",
                                evidence_percent(evidence, copies->cpu_s));
    const struct profile *profile = evidence->analysis->profile;
    uint32_t function = profile_frame(profile, copies->own_frame)->function;
    finding->advice =
        text_copy(is_in_script(evidence, copies)
                      ? "Fill an array of the final size in place, without appending to it or copying it."
                  : profile_function(profile, function)->language == LANGUAGE_FORTRAN
                      ? "Swap arrays with move_alloc instead of assigning them; -Warray-temporaries shows "
                        "the copies that gfortran adds."
                      : "Pass large objects by reference, and swap buffers instead of copying them.");
    return true;
}
