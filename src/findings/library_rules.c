// Time that goes to one kind of library call.
#include "core/file.h"
#include "findings/rules.h"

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
    finding->advice =
        text_copy(is_in_script(evidence, copies)
                      ? "Fill an array of the final size in place, without appending to it or copying it."
                      : "Pass large objects by reference, and swap buffers instead of copying them.");
    return true;
}
