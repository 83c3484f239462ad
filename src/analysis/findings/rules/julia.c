// Julia.
#include "analysis/findings/rules/rules.h"

// Julia's own library is compiled with relative paths. What a package does is not the user's to mend.
static bool is_own_or_base(const struct analysis *analysis, const struct frame *frame)
{
    const char *path = cell_file(analysis->profile, frame->file).text;
    return analysis->is_own_file[frame->file] || (path && *path != '/');
}

// The runtime jumps to the method that it has found, so only the search is below it on a stack.
static bool is_dispatching(const struct analysis *analysis, uint32_t stack)
{
    const struct profile *profile = analysis->profile;
    bool has_search = false;
    for (; stack; stack = profile_stack(profile, stack)->parent) {
        const struct frame *frame = stack_tip(profile, stack);
        const struct function *function = profile_function(profile, frame->function);
        if (function->language == LANGUAGE_JULIA)
            return has_search && is_own_or_base(analysis, frame);
        if (function->flags & FUNCTION_MARKER)
            return false;
        has_search |= function_kind(analysis, frame->function) == CODE_DISPATCHING;
    }
    return false;
}

static bool has_julia(const struct profile *profile)
{
    TABLE_EACH (const struct function, function, &profile->tables[ROW_FUNCTION])
        if (function->language == LANGUAGE_JULIA)
            return true;
    return false;
}

bool judge_dynamic_dispatch(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    if (!has_julia(analysis->profile))
        return false;
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_STACK); id++)
        if (analysis->stacks[id].self_us && is_dispatching(analysis, id))
            line_vote_add(&vote, analysis->stacks[id].own_frame, (double)analysis->stacks[id].self_us / 1e6);
    if (!finding_weigh_vote(finding, evidence, &vote, 0.1))
        return false;
    finding->text =
        text_format("%.0f%% of the CPU time goes to dynamic dispatch: Julia does not know the types.",
                    evidence_percent(evidence, vote.total_s));
    finding->advice =
        text_copy("Make the globals on this line const, and give its fields and arrays concrete "
                  "types. @code_warntype shows which are unknown.");
    return true;
}
