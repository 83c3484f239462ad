#include "analysis/code/scripts.h"

#include "analysis/place.h"
#include "core/alloc.h"

// What is known of a stack, on the way down from its root.
struct descent {
    uint32_t module;     // of the innermost script's interpreter
    uint32_t line_frame; // the one that is charged; 0 if none is
    bool is_in_script, is_in_import, line_imports;
};

// By stack; null if the profile has no script.
static struct descent *descend(const struct analysis *analysis, bool charges_own_frame)
{
    const struct profile *profile = analysis->profile;
    bool has_script = false;
    TABLE_EACH (const struct function, function, &profile->tables[ROW_FUNCTION])
        has_script |= function_is_script(function);
    if (!has_script)
        return NULL;
    struct descent *descents = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *descents);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack *stack = profile_stack(profile, id);
        const struct frame *frame = profile_frame(profile, stack->frame);
        const struct function *function = profile_function(profile, frame->function);
        bool is_script = function_is_script(function);
        struct descent descent = descents[stack->parent];
        if (is_script) {
            descent.module = function->module;
            descent.is_in_script = true;
        }
        if (charges_own_frame ? analysis->stacks[id].own_frame == stack->frame : is_script && frame->line) {
            descent.line_frame = is_script ? stack->frame : 0;
            descent.line_imports = false;
        }
        // A forked worker has its parent's frames, but does not work for their line.
        if (charges_own_frame && !analysis->stacks[id].own_frame)
            descent.line_frame = 0;
        if (function->flags & FUNCTION_IMPORT)
            descent.is_in_import = descent.line_imports = true;
        descents[id] = descent;
    }
    return descents;
}

// An interpreter in a shared library finds its thread's variables through the loader, all the time.
static enum script_work work_at(const struct analysis *analysis, uint32_t stack,
                                const struct descent *descent)
{
    const struct profile *profile = analysis->profile;
    const struct function *function = profile_function(profile, stack_tip(profile, stack)->function);
    if (function->flags & FUNCTION_PRIMITIVE)
        return WORK_NATIVE;
    uint32_t module = function->module;
    return module == descent->module || analysis->libraries[module] == LIBRARY_LOADER ? WORK_INTERPRETER
                                                                                      : WORK_NATIVE;
}

struct script_line {
    uint32_t file, line;
    uint64_t work_us[WORK_KINDS];
};

struct table script_lines_measure(const struct analysis *analysis, bool charges_own_frame)
{
    const struct profile *profile = analysis->profile;
    struct table lines = TABLE_OF(struct script_line, work_us);
    AUTO(alloc_free) struct descent *descents = descend(analysis, charges_own_frame);
    for (uint32_t id = 1; descents && id < profile_count(profile, ROW_STACK); id++) {
        const struct descent *descent = &descents[id];
        if (!descent->line_frame || !analysis->stacks[id].self_us)
            continue;
        const struct frame *frame = profile_frame(profile, descent->line_frame);
        struct script_line *line =
            table_upsert(&lines, &(struct script_line){frame->file, frame->line}, NULL);
        line->work_us[descent->line_imports ? WORK_IMPORT : work_at(analysis, id, descent)] +=
            analysis->stacks[id].self_us;
    }
    return lines;
}

struct script_times script_line_times(const struct analysis *analysis, const struct table *script_lines,
                                      const struct frame *frame)
{
    if (!function_is_script(profile_function(analysis->profile, frame->function)))
        return (struct script_times){{NAN, NAN, NAN}};
    const struct script_line *line =
        table_find(script_lines, &(struct script_line){frame->file, frame->line});
    struct script_times times = {0};
    for (int work = 0; line && work < WORK_KINDS; work++)
        times.seconds[work] = (double)line->work_us[work] / 1e6;
    return times;
}

struct script_times scripts_measure(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) struct descent *descents = descend(analysis, false);
    double work_us[WORK_KINDS] = {0};
    bool has_any = false;
    for (uint32_t id = 1; descents && id < profile_count(profile, ROW_STACK); id++) {
        if (!descents[id].is_in_script || !analysis->stacks[id].self_us)
            continue;
        has_any = true;
        work_us[descents[id].is_in_import ? WORK_IMPORT : work_at(analysis, id, &descents[id])] +=
            (double)analysis->stacks[id].self_us;
    }
    struct script_times times;
    for (int work = 0; work < WORK_KINDS; work++)
        times.seconds[work] = has_any ? work_us[work] / 1e6 : NAN;
    return times;
}

static struct sheet build(const struct analysis *analysis)
{
    static const struct field fields[] = {SCRIPT_COLUMNS(1), {0}};
    struct script_times times = scripts_measure(analysis);
    return sheet_of_row(NULL, fields, &times, sizeof times);
}

const struct table_spec scripts_table = {"scripts", .build = build, .is_single = true};
