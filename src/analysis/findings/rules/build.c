// How the user's own code was compiled, and what its hot loops do.
#include "analysis/findings/rules/rules.h"
#include "core/file.h"

#include <string.h>

// Below this, the arrays may well fit in a cache.
static const double least_striding_bytes = 4 << 20;

static double module_seconds(const struct evidence *evidence, uint32_t module)
{
    const struct profile *profile = evidence->analysis->profile;
    double sum_us = 0;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        if (profile_function(profile, stack_tip(profile, id)->function)->module == module)
            sum_us += (double)evidence->analysis->stacks[id].self_us;
    return sum_us / 1e6;
}

// Only the hottest functions' code is kept, and at -O0 the time is spread over many small ones. So where all
// that was kept is unoptimised, the rest of its module is taken to be too.
bool judge_unoptimised_build(struct evidence *evidence, struct finding *finding)
{
    const struct profile *profile = evidence->analysis->profile;
    const struct faults *faults = evidence_faults(evidence);
    const struct fault_total *fault = &faults->of[FAULT_UNOPTIMISED];
    uint32_t module = profile_function(profile, fault->function)->module;
    double cpu_s = fault->cpu_s;
    if (cpu_s > 0 && cpu_s == faults->decoded_s)
        cpu_s = fmax(cpu_s, module_seconds(evidence, module));
    if (!evidence_reaches(evidence, cpu_s, 0.2))
        return false;
    finding->seconds = evidence_wall_s(evidence, cpu_s);
    finding_at_frame(finding, evidence, fault->own_frame);
    finding->text = text_format(
        "%.0f%% of the CPU time is in code of %s that was compiled without optimisation.",
        evidence_percent(evidence, cpu_s), path_name(cell_module(profile, module).text ?: "the program"));
    finding->advice = text_copy("Build with -O2 -g, or CMake's RelWithDebInfo, and profile again.");
    return true;
}

bool judge_no_debug_info(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    const struct activities *activities = evidence_activities(evidence);
    AUTO(alloc_free) double *blind_s = alloc_zeroed(profile_count(profile, ROW_MODULE), sizeof *blind_s);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        if (!analysis->stacks[id].own_frame && !activities->stacks[id].is_in_script)
            blind_s[profile_function(profile, stack_tip(profile, id)->function)->module] +=
                (double)analysis->stacks[id].self_us / 1e6;
    for (uint32_t id = 1; id < profile_count(profile, ROW_MODULE); id++) {
        const struct module *module = profile_module(profile, id);
        if ((module->flags & (MODULE_NO_LINES | MODULE_UNREADABLE)) != MODULE_NO_LINES ||
            !evidence_reaches(evidence, blind_s[id], 0.4) || !module_is_own(profile, id))
            continue;
        finding->text = text_format("%.0f%% of the CPU time is in %s, which has no source lines.",
                                    evidence_percent(evidence, blind_s[id]),
                                    path_name(profile_string(profile, module->path)));
        finding->advice = text_copy(
            "Add -g to its build, and do not strip it: the code is as fast, and its hot lines will show.");
        return true;
    }
    return false;
}

// Gives the finding the fault's seconds and line, if it has a line and that share of the CPU time.
static const struct fault_total *weigh(struct evidence *evidence, enum fault kind, double share,
                                       struct finding *finding)
{
    const struct fault_total *fault = &evidence_faults(evidence)->of[kind];
    if (!fault->own_frame || !evidence_reaches(evidence, fault->cpu_s, share))
        return NULL;
    finding->seconds = evidence_wall_s(evidence, fault->cpu_s);
    finding_at_frame(finding, evidence, fault->own_frame);
    return fault;
}

static const char *loops_of(const struct fault_total *fault)
{
    return fault->worst_s < fault->cpu_s ? "loops, such as this one, that" : "a loop that";
}

static const char *verb_ending(const struct fault_total *fault)
{
    return fault->worst_s < fault->cpu_s ? "" : "s";
}

static bool is_fortran(const struct evidence *evidence, const struct fault_total *fault)
{
    return profile_function(evidence->analysis->profile, fault->function)->language == LANGUAGE_FORTRAN;
}

bool judge_strided_access(struct evidence *evidence, struct finding *finding)
{
    const struct fault_total *fault = weigh(evidence, FAULT_STRIDE, 0.2, finding);
    if (!fault || evidence->analysis->job.peak_bytes < least_striding_bytes)
        return false;
    bool by_columns = is_fortran(evidence, fault);
    finding->text = text_format("%.0f%% of the CPU time is in %s jump%s a whole %s of an array at each step.",
                                evidence_percent(evidence, fault->cpu_s), loops_of(fault), verb_ending(fault),
                                by_columns ? "column" : "row");
    finding->advice =
        text_format("Reorder the loops so that the innermost runs over the %s; where no order suits "
                    "every array, work in tiles.",
                    by_columns ? "first subscript" : "elements that are side by side");
    return true;
}

bool judge_division_heavy(struct evidence *evidence, struct finding *finding)
{
    const struct fault_total *same = weigh(evidence, FAULT_SAME_DIVISOR, 0.2, finding);
    const struct fault_total *fault = same ?: weigh(evidence, FAULT_DIVISIONS, 0.5, finding);
    if (!fault)
        return false;
    static const char *const advice[2][2] = {
        {"Put terms over a common denominator, and have the loop vectorised: -O3 %s "
         "-fno-math-errno, with `omp simd` for a sum.",
         "Compute its reciprocal before the loop, and multiply by that. The last bit of a result may "
         "change."},
        {"Keep a running quotient or remainder, or use 32-bit integers if they suffice.",
         "Make it a compile-time constant, or use a mask, a comparison or libdivide."},
    };
    finding->text =
        text_format("%.0f%% of the CPU time goes to %s%s.", evidence_percent(evidence, fault->cpu_s),
                    fault->is_integer ? "integer division"
                    : same            ? "division"
                                      : "division and square roots",
                    same ? " by a value that the loop does not change" : "");
    finding->advice = text_format(advice[fault->is_integer][same != NULL], evidence_vectors(evidence).flag);
    return true;
}

static char *advise_on_vectors(const struct evidence *evidence, const struct fault_total *fault, bool reduces)
{
    char level = optimisation_level(fault->compiler);
    const char *flag = evidence_vectors(evidence).flag;
    bool is_gcc = strncmp(fault->compiler, "GNU ", 4) == 0;
    if (reduces)
        return text_format("The compiler needs your permission to reorder a sum. Mark the loop `%s simd "
                           "reduction(...)` and build "
                           "with -O3 %s -fopenmp-simd.",
                           is_fortran(evidence, fault) ? "!$omp" : "#pragma omp", flag);
    if (level == '3' || level == 'f')
        return text_format("Ask the compiler why with %s: often, arrays might overlap. If they never do, say "
                           "so with `restrict` or `omp simd`.",
                           is_gcc ? "-fopt-info-vec-missed" : "-Rpass-analysis=loop-vectorize");
    return text_format("Build with -O3 %s, on the kind of node that will run it.", flag);
}

bool judge_scalar_hot_loop(struct evidence *evidence, struct finding *finding)
{
    struct vectors widest = evidence_vectors(evidence);
    const char *vectors = widest.is_outdated ? NULL : widest.name;
    const struct fault_total *all = evidence_faults(evidence)->of;
    bool reduces = all[FAULT_SCALAR_REDUCTION].cpu_s > all[FAULT_SCALAR].cpu_s;
    const struct fault_total *fault =
        weigh(evidence, reduces ? FAULT_SCALAR_REDUCTION : FAULT_SCALAR, 0.2, finding);
    if (!vectors || !fault)
        return false;
    finding->text =
        text_format("%.0f%% of the CPU time is in %s compute%s one number at a time, on a CPU with %s.",
                    evidence_percent(evidence, fault->cpu_s), loops_of(fault), verb_ending(fault), vectors);
    finding->advice = advise_on_vectors(evidence, fault, reduces);
    return true;
}
