// Python and R.
#include "analysis/code/scripts.h"
#include "analysis/findings/loops/loop_text.h"
#include "analysis/findings/rules/rules.h"
#include "analysis/place.h"

#include <string.h>

static bool is_in_r(const struct evidence *evidence, uint32_t frame)
{
    const struct profile *profile = evidence->analysis->profile;
    return profile_function(profile, profile_frame(profile, frame)->function)->language == LANGUAGE_R;
}

// A step of the interpreter takes some tens of nanoseconds. Where such steps are a tenth of a line, its
// native calls are so short that they are overhead too.
static double overhead_of_line(struct evidence *evidence, const struct table *lines,
                               const struct frame *frame)
{
    double collecting_s = evidence_activities(evidence)->totals[ACTIVITY_COLLECTING].cpu_s;
    struct script_times times = script_line_times(evidence->analysis, lines, frame);
    double interpreter_s = times.seconds[WORK_INTERPRETER], native_s = times.seconds[WORK_NATIVE];
    interpreter_s -= fmin(interpreter_s, collecting_s);
    bool is_fine_grained =
        interpreter_s >= 0.08 * native_s && interpreter_s > evidence_noise_s(evidence, interpreter_s);
    return interpreter_s + (is_fine_grained ? native_s : 0);
}

// Python's built-ins are part of its interpreter, so only the source tells their time from the bytecode's. A
// function that a loop calls may be run only a few times, so there any call could be a long one.
static bool may_be_builtin(const struct evidence *evidence, uint32_t frame, enum looping looping)
{
    const char *line =
        source_line_text(evidence->analysis, profile_frame(evidence->analysis->profile, frame));
    if (is_in_r(evidence, frame))
        return false;
    return !line || (looping == LOOPING_ITSELF ? line_calls_bulk_builtin(line) : line_has_call(line));
}

// R's packages have no lines, so their time counts for the user's. By frame, this is the time in the R
// functions that a package's function calls, as lm() does. Base R, and a thin wrapper such as rnorm(), are
// the loop's own steps.
static double *measure_r_packages(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    double *times_s = alloc_zeroed(profile_count(profile, ROW_FRAME), sizeof *times_s);
    enum depth { OUTSIDE, ENTERED, INSIDE };
    AUTO(alloc_free) uint8_t *depths = alloc_zeroed(profile_count(profile, ROW_STACK), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack *stack = profile_stack(profile, id);
        const struct function *function = profile_function(profile, stack_tip(profile, id)->function);
        uint32_t own_frame = analysis->stacks[id].own_frame;
        depths[id] = stack->frame == own_frame ? OUTSIDE : depths[stack->parent];
        if (function->language == LANGUAGE_R && !(function->flags & FUNCTION_PRIMITIVE)) {
            const char *file = cell_file(profile, function->file).text ?: "";
            depths[id] = depths[id]                                    ? INSIDE
                         : *file == '<' && strcmp(file, "<base>") != 0 ? ENTERED
                                                                       : OUTSIDE;
        }
        times_s[own_frame] += depths[id] == INSIDE ? (double)analysis->stacks[id].self_us / 1e6 : 0;
    }
    return times_s;
}

// What a package's own code does under a line, as in a training loop, is not the user's to vectorise.
bool judge_interpreter_loop(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct profile *profile = analysis->profile;
    if (!evidence_activities(evidence)->has_scripts || profile_count(profile, ROW_GPU_BUSY))
        return false;
    AUTO(table_free) struct table lines = script_lines_measure(analysis, false);
    AUTO(table_free) struct table seen = SET_OF(uint32_t[2]);
    const uint8_t *looping = evidence_looping(evidence);
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    AUTO(alloc_free) double *in_packages_s = measure_r_packages(analysis);
    double cpu_s = 0;
    for (uint32_t id = 1; id < profile_count(profile, ROW_FRAME); id++) {
        const struct frame *frame = profile_frame(profile, id);
        double line_s = analysis->is_own_file[frame->file] ? overhead_of_line(evidence, &lines, frame) : 0;
        line_s -= in_packages_s[id];
        if (line_s > 0 && looping[id] && !may_be_builtin(evidence, id, looping[id]) &&
            table_insert(&seen, (uint32_t[]){frame->file, frame->line})) {
            cpu_s += line_s;
            line_vote_add(&vote, id, line_s);
        }
    }
    if (!evidence_reaches(evidence, cpu_s, 0.3))
        return false;
    bool is_r = is_in_r(evidence, vote.frame);
    finding->seconds = evidence_wall_s(evidence, cpu_s);
    finding_at_frame(finding, evidence, vote.frame);
    finding->text = text_format("%.0f%% of the CPU time is in loops that the %s interpreter runs.",
                                evidence_percent(evidence, cpu_s), is_r ? "R" : "Python");
    finding->advice =
        text_copy(is_r ? "Work on whole vectors and matrices, or move the loop to C++ with Rcpp."
                       : "Work on whole NumPy arrays, or compile the loop with Numba or Cython.");
    return true;
}

// Nothing is to be done about a collection at exit or in an import. R's collector cannot be turned off, so
// there the garbage must be of the user's own making.
static bool can_avoid_collection(struct evidence *evidence, uint32_t id)
{
    const struct analysis *analysis = evidence->analysis;
    const struct stack_activity *stack = &evidence_activities(evidence)->stacks[id];
    uint32_t frame = analysis->stacks[id].own_frame;
    return frame && !stack->is_in_import &&
           (!is_in_r(evidence, frame) ||
            analysis->is_own_file[profile_function(analysis->profile, stack->script_function)->file]);
}

bool judge_gc_heavy(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct activities *activities = evidence_activities(evidence);
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    for (uint32_t id = 1; activities->has_scripts && id < profile_count(analysis->profile, ROW_STACK); id++)
        if (activities->stacks[id].kind == ACTIVITY_COLLECTING && can_avoid_collection(evidence, id))
            line_vote_add(&vote, analysis->stacks[id].own_frame, (double)analysis->stacks[id].self_us / 1e6);
    if (!finding_weigh_vote(finding, evidence, &vote, 0.15))
        return false;
    finding->text = text_format("%.0f%% of the CPU time goes to collecting garbage.",
                                evidence_percent(evidence, vote.total_s));
    finding->advice = text_copy(
        is_in_r(evidence, vote.frame)
            ? "Make fewer temporary vectors, and keep few small objects or strings: each collection visits "
              "them all."
            : "Call gc.disable() before this line, and gc.enable() when the objects have been made.");
    return true;
}

bool judge_gil_contention(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    double waited_s = 0, cores = analysis->job.cpu_limit_percent / 100;
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE]) {
        if (sample->state != STATE_GIL)
            continue;
        waited_s += (double)sample->weight / 1e6;
        line_vote_add(&vote, analysis->stacks[sample->stack].own_frame, (double)sample->weight / 1e6);
    }
    if (waited_s == 0)
        return false;
    // Waiting for a holder that has no core is not contention, unless the lock is nearly always held anyway.

    double stretch =
        scripts_measure(analysis).seconds[WORK_INTERPRETER] >= 0.7 * evidence->cpu_s ? 1 : evidence->stretch;
    double usable_s = fmin(waited_s / stretch, cores * evidence->run_s - evidence->cpu_s);
    if (!(cores >= 2 && usable_s >= 0.4 * evidence->cpu_s && usable_s >= 0.2 * evidence->run_s))
        return false;
    finding->seconds = evidence_wall_s(evidence, evidence->cpu_s) * usable_s / (usable_s + evidence->cpu_s);
    finding_at_frame(finding, evidence, vote.frame);
    finding->text = text_format("Threads waited %s s for Python's global interpreter lock, and ran for %s s.",
                                figure_seconds(waited_s).text, figure_seconds(evidence->cpu_s).text);
    finding->advice =
        text_copy("Use processes in place of threads, with concurrent.futures.ProcessPoolExecutor.");
    return true;
}
