#include "analysis/sets/groups.h"

#include "analysis/figures.h"
#include "analysis/sets/names.h"
#include "analysis/sets/outliers.h"
#include "analysis/sets/quantiles.h"

struct group {
    const char *reason, *place; // texts of the set, which are equal if their addresses are
    double line;
    run_list runs;
};

// "5.1× the usual time, 3.0× the memory". A host's runs are told by their median, and others by their most.
static char *describe(const run_list *runs)
{
    static const struct {
        enum measured figure;
        const char *words;
    } parts[] = {{RUN_WALL, "time"}, {RUN_PEAK, "memory"}, {RUN_READ, "reading"}, {RUN_WRITTEN, "writing"}};
    enum run_cause cause = runs->items[0]->cause;
    if (cause_is_failure(cause) || cause_leaves_out(cause))
        return NULL;
    struct buffer text = {0};
    for (size_t i = 0; i < (cause_is_host(cause) ? 1 : COUNT_OF(parts)); i++) {
        enum measured figure = parts[i].figure;
        AUTO(vec_free) value_list ratios = {0};
        VEC_EACH (run, runs)
            if ((*run)->usual[figure] > 0 &&
                (figure == RUN_WALL ? cause != WHY_MEMORY : outlier_has_more(*run, figure)))
                VEC_PUSH(&ratios, (*run)->figures[figure] / (*run)->usual[figure]);
        values_sort(&ratios);
        double ratio = quantile(&ratios, cause_is_host(cause) ? 0.5 : 1);
        if (!isnan(ratio))
            buffer_format(&text, "%s%s× the %s%s",
                          text.size                                  ? ", "
                          : runs->count > 1 && !cause_is_host(cause) ? "up to "
                                                                     : "",
                          figure_fixed(ratio, ratio < 1 ? 2 : ratio < 9.95).text, text.size ? "" : "usual ",
                          parts[i].words);
    }
    return text.bytes;
}

static const struct field fields[] = {
    {"cause", FIELD_TEXT, .cell = CELL(group_row, cause_id)},
    COLUMN(group_row, reason, FIELD_TEXT),
    COLUMN(group_row, detail, FIELD_TEXT),
    COLUMN(group_row, runs, FIELD_COUNT),
    COLUMN(group_row, names, FIELD_TEXT, "which"),
    COLUMN(group_row, array, FIELD_TEXT),
    COLUMN(group_row, example, FIELD_TEXT),
    PLACE_COLUMN(group_row, function, FIELD_FUNCTION),
    LINE_COLUMNS(group_row, "your line"),
    PLACE_COLUMN(group_row, source, FIELD_TEXT),
    {0},
};

struct sheet groups_sheet(const run_list *runs, enum run_cause first, enum run_cause end, bool names_job,
                          size_t most_names)
{
    AUTO(table_free) struct table groups = TABLE_OF(struct group, runs);
    VEC_EACH (at, runs) {
        const struct run_row *run = *at;
        if (run->cause < first || run->cause >= end)
            continue;
        // Each task may have its own copy of the source, so a file's path is no part of the key.
        struct group key = {run->reason, run->place.source ?: run->place.function, fmax(run->place.line, 0)};
        struct group *group = table_upsert(&groups, &key, NULL);
        VEC_PUSH(&group->runs, *at);
    }
    struct sheet sheet = SHEET_OF(group_row, NULL, fields);
    TABLE_EACH (struct group, group, &groups) {
        const struct run_row *run = group->runs.items[0];
        sheet_add(&sheet, &(struct group_row){
                              run->cause_id, run->reason, sheet_keep(&sheet, describe(&group->runs)).text,
                              sheet_keep(&sheet, runs_name(&group->runs, names_job, most_names)).text,
                              sheet_keep(&sheet, runs_array(&group->runs)).text, (double)group->runs.count,
                              run->profile, run->place, run->cause});
        vec_free(&group->runs);
    }
    SHEET_SORT(group_row, &sheet, runs);
    return sheet;
}
