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
    finding->advice = text_copy("Use OpenBLAS, BLIS or MKL in its place: the calls are the same.");
    return true;
}

// Only calls from the user's own compiled code are theirs to change.
bool judge_maths_heavy(struct evidence *evidence, struct finding *finding)
{
    const struct profile *profile = evidence->analysis->profile;
    const struct activity_total *maths = finding_weigh_activity(finding, evidence, ACTIVITY_MATHS, 0.4);
    if (!maths || !maths->own_frame)
        return false;
    uint32_t call = maths->stack, caller;
    while (evidence_activities(evidence)->stacks[caller = profile_stack(profile, call)->parent].kind ==
           ACTIVITY_MATHS)
        call = caller;
    const struct function *own =
        profile_function(profile, profile_frame(profile, maths->own_frame)->function);
    if (function_is_script(own) ||
        own->module != profile_function(profile, stack_tip(profile, caller)->function)->module)
        return false;
    const char *name = function_name(profile, stack_tip(profile, call)->function);
    finding->text =
        text_format("%.0f%% of the CPU time is in maths functions such as %s, one number at a time.",
                    evidence_percent(evidence, maths->cpu_s), name);
    finding->advice =
        strstr(name, "pow")
            ? text_copy("Where the exponent is a whole number or a half, multiply and use sqrt instead.")
            : text_format("Work out once any value that recurs. In a simple loop, GCC's -O3 %s -ffast-math "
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
    finding->advice = text_copy(
        is_in_script(evidence, heap)
            ? "Make fewer temporary objects: allocate arrays once, and update them in place."
        : heap->own_frame ? "Allocate once, outside the loop, and reuse the memory."
                          : "Try another allocator, such as mimalloc or jemalloc, with LD_PRELOAD.");
    return true;
}

// Without the source there is nothing to try.
bool judge_copy_heavy(struct evidence *evidence, struct finding *finding)
{
    const struct activity_total *copies = finding_weigh_activity(finding, evidence, ACTIVITY_COPYING, 0.25);
    if (!copies || !copies->own_frame)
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
