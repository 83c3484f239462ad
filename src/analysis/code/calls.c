#include "analysis/code/calls.h"

#include "analysis/code/hotspots.h"
#include "analysis/place.h"
#include "analysis/query/query.h"
#include "core/alloc.h"
#include "core/guess.h"

#include <string.h>

struct branch {
    uint32_t parent, function;
    uint64_t self_us, total_us;
    uint32_t depth;
    uint32_t first_child, next_sibling;
};

// The root is row 0.
static struct table merge_stacks(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct table branches = TABLE_OF(struct branch, self_us);
    table_append(&branches, &(struct branch){0});
    AUTO(alloc_free) uint32_t *branch_of = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *branch_of);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        if (!analysis->stacks[id].size)
            continue;
        struct branch key = {branch_of[profile_stack(profile, id)->parent], stack_tip(profile, id)->function};
        struct branch *branch = table_row(&branches, key.parent);
        if (!key.parent || branch->function != key.function) {
            uint32_t depth = key.parent ? branch->depth + 1 : 0;
            branch = table_upsert(&branches, &key, NULL);
            branch->depth = depth;
            branch->total_us += analysis->stacks[id].total_us;
        }
        branch->self_us += analysis->stacks[id].self_us;
        branch_of[id] = table_index(&branches, branch);
    }
    return branches;
}

struct weighed_branch {
    uint64_t total_us;
    uint32_t index;
};

static int lightest_first(const void *first, const void *second)
{
    const struct weighed_branch *a = first, *b = second;
    return a->total_us != b->total_us ? COMPARE(a->total_us, b->total_us) : COMPARE(b->index, a->index);
}

static void link_children(struct branch *branches, uint32_t count)
{
    AUTO(vec_free) VEC(struct weighed_branch) order = {0};
    for (uint32_t index = 1; index < count; index++)
        VEC_PUSH(&order, ((struct weighed_branch){branches[index].total_us, index}));
    VEC_SORT(&order, lightest_first);
    VEC_EACH (child, &order) {
        struct branch *parent = &branches[branches[child->index].parent];
        branches[child->index].next_sibling = parent->first_child;
        parent->first_child = child->index;
    }
}

static uint32_t next_in_preorder(const struct branch *branches, uint32_t index)
{
    if (branches[index].first_child)
        return branches[index].first_child;
    while (index && !branches[index].next_sibling)
        index = branches[index].parent;
    return branches[index].next_sibling;
}

static const struct field tree_fields[] = {
    COLUMN(tree_row, depth, FIELD_DEPTH, "function"),
    COLUMN(tree_row, function, FIELD_FUNCTION),
    COLUMN(tree_row, module, FIELD_PATH),
    HOTSPOT_COLUMNS(tree_row),
    {0},
};

static struct sheet tree_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct sheet sheet = sheet_new(profile, tree_fields);
    AUTO(table_free) struct table tree = merge_stacks(analysis);
    struct branch *branches = tree.rows;
    link_children(branches, tree.count);
    for (uint32_t index = branches[0].first_child; index; index = next_in_preorder(branches, index)) {
        const struct branch *branch = &branches[index];
        sheet_add(&sheet, &(struct tree_row){
                              branch->depth, function_name(profile, branch->function),
                              cell_module(profile, profile_function(profile, branch->function)->module).text,
                              HOTSPOT_FIGURES(analysis, branch->self_us, branch->total_us)});
    }
    return sheet;
}

const struct table_spec tree_table = {
    .build = tree_sheet,
    .views = {{"tree",
               "the call tree",
               {{"total_percent", "total_s", "self_percent", "depth", "module"}},
               "No samples were taken.",
               .limit_by = "total_s"}}};

struct error *function_resolve_name(const struct analysis *analysis, const char *wanted, uint32_t *name)
{
    const struct profile *profile = analysis->profile;
    AUTO(sheet_free) struct sheet functions = query_run(analysis, &functions_table);
    const char *found = NULL, *rival = NULL;
    struct guess guess = guess_for(wanted);
    SHEET_EACH (hotspot, row, &functions) {
        const char *candidate = row->place.function;
        if (strcmp(candidate, wanted) == 0) {
            found = candidate;
            rival = NULL;
            break;
        }
        if (!found)
            guess_consider(&guess, candidate);
        if (!rival && candidate != found && strstr(candidate, wanted))
            *(found ? &rival : &found) = candidate;
    }
    if (!found)
        return guess_offer(&guess, "",
                           error_new("no sampled function has '%s' in its name%s", wanted,
                                     guess.name ? "" : "; `sonde report --functions` lists them"));
    if (rival)
        return error_new("'%s' is part of several names, such as '%s' and '%s'", wanted, found, rival);
    TABLE_EACH (const struct function, function, &profile->tables[ROW_FUNCTION])
        if (profile_string(profile, function->name) == found)
            *name = function->name;
    return NULL;
}

struct call {
    uint32_t function, file, line;
    uint32_t own_file, own_line;
    uint32_t padding;
    uint64_t time_us;
};

struct caller_row {
    const char *function, *file;
    double line;
    const char *own_file;
    double own_line, time_s, percent;
};

static const struct field caller_fields[] = {
    COLUMN(caller_row, function, FIELD_FUNCTION, "caller"),
    COLUMN(caller_row, file, FIELD_PLACE, "at"),
    COLUMN(caller_row, line, FIELD_INTEGER),
    COLUMN(caller_row, own_file, FIELD_PLACE, "your line"),
    COLUMN(caller_row, own_line, FIELD_INTEGER),
    COLUMN(caller_row, time_s, FIELD_SECONDS, "seconds"),
    COLUMN(caller_row, percent, FIELD_PERCENT, "share"),
    {0},
};

static struct error *callers_sheet(const struct analysis *analysis, const char *name, struct sheet *sheet)
{
    const struct profile *profile = analysis->profile;
    uint32_t name_id = 0;
    struct error *err = function_resolve_name(analysis, name, &name_id);
    if (err)
        return err;

    AUTO(table_free) struct table calls = TABLE_OF(struct call, time_us);
    double total_us = 0;
    for (uint32_t at = 1; at < analysis->stacks[0].size; at++) {
        uint32_t id = analysis->preorder[at], parent = profile_stack(profile, id)->parent;
        if (profile_function(profile, stack_tip(profile, id)->function)->name != name_id)
            continue;
        const struct frame *caller = stack_tip(profile, parent);
        const struct frame *own = profile_frame(profile, analysis->stacks[parent].own_frame);
        struct call key = {caller->function, caller->file, caller->line, own->file, own->line};
        ((struct call *)table_upsert(&calls, &key, NULL))->time_us += analysis->stacks[id].total_us;
        total_us += (double)analysis->stacks[id].total_us;
        at += analysis->stacks[id].size - 1; // what recurses below is counted already
    }

    *sheet = SHEET_OF(caller_row, profile, caller_fields);
    TABLE_EACH (const struct call, call, &calls)
        sheet_add(sheet,
                  &(struct caller_row){
                      .function = call->function ? function_name(profile, call->function) : "[no caller]",
                      .file = cell_file(profile, call->file).text,
                      .line = cell_nonzero(call->line).number,
                      .own_file = cell_file(profile, call->own_file).text,
                      .own_line = cell_nonzero(call->own_line).number,
                      .time_s = (double)call->time_us / 1e6,
                      .percent = cell_percent((double)call->time_us, total_us).number,
                  });
    SHEET_SORT(caller_row, sheet, time_s);
    return NULL;
}

const struct table_spec callers_table = {.build_for = callers_sheet,
                                         .views = {{"callers",
                                                    "the lines that call a function",
                                                    {{"percent", "time_s", "function", "file", "own_file"}},
                                                    "No samples were taken.",
                                                    .value_name = "FUNCTION"}}};
