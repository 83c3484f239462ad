#include "analysis/code/call_counts.h"

#include "analysis/place.h"
#include "core/alloc.h"

#include "core/match.h"

struct count_row {
    const char *function;
    double self_s, calls, caller_calls;
    const char *caller, *file;
    double line;
};

static const struct field fields[] = {
    COLUMN(count_row, function, FIELD_FUNCTION),
    COLUMN(count_row, self_s, FIELD_SECONDS, "self s"),
    COLUMN(count_row, calls, FIELD_INTEGER),
    COLUMN(count_row, caller_calls, FIELD_INTEGER, "of them"),
    COLUMN(count_row, caller, FIELD_FUNCTION, "from"),
    COLUMN(count_row, file, FIELD_PLACE, "at"),
    COLUMN(count_row, line, FIELD_INTEGER),
    {0},
};

static void add_row(const struct analysis *analysis, const struct call_count *call, uint64_t self_us,
                    struct sheet *sheet)
{
    const struct profile *profile = analysis->profile;
    const struct frame *caller = profile_frame(profile, call->caller);
    sheet_add(sheet,
              &(struct count_row){
                  .function = cell_function(profile, call->function).text,
                  .self_s = (double)self_us / 1e6,
                  .calls = cell_nonzero((double)analysis->counts.calls[call->function]).number,
                  .caller_calls = cell_nonzero(call->caller ? (double)call->count : 0).number,
                  .caller = cell_string(profile, profile_function(profile, caller->function)->name).text,
                  .file = cell_file(profile, caller->file).text,
                  .line = cell_nonzero(caller->line).number,
              });
}

static int by_function_and_count(const void *first, const void *second)
{
    const struct call_count *a = first, *b = second;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->caller, b->caller);
}

static uint64_t *self_by_function(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint64_t *self_us = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *self_us);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++)
        self_us[stack_tip(profile, id)->function] += analysis->stacks[id].self_us;
    return self_us;
}

static struct sheet call_counts_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct sheet sheet = SHEET_OF(count_row, profile, fields);
    if (!analysis->counts.call_counts.count)
        return sheet;
    AUTO(alloc_free) uint64_t *self_us = self_by_function(analysis);
    AUTO(vec_free) VEC(struct call_count) calls = {0};
    TABLE_EACH (const struct call_count, call, &analysis->counts.call_counts)
        VEC_PUSH(&calls, *call);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        if (self_us[id] && !analysis->counts.calls[id])
            VEC_PUSH(&calls, (struct call_count){id});
    VEC_SORT(&calls, by_function_and_count);
    VEC_EACH (call, &calls)
        add_row(analysis, call, self_us[call->function], &sheet);
    sheet_order(&sheet, (const uint16_t[2]){CELL(count_row, calls), CELL(count_row, self_s)}, NULL);
    return sheet;
}

const struct table_spec call_counts_table = {
    "calls", .build = call_counts_sheet,
    .views = {{"calls",
               "exact counts of calls, by caller",
               {{"calls", "self_s", "function", "caller_calls", "caller", "file"}},
               "No calls were counted: build with -pg, or run Python with `sonde --calls`. Calls are not "
               "counted by thread, process, region or stretch of time."}}};

double counting_percent(const struct analysis *analysis)
{
    static const char counters[] = "@(\\[sonde\\]|?(_)mcount|__mcount_internal|__fentry__)";
    AUTO(alloc_free) uint64_t *self_us = self_by_function(analysis);
    double sum_us = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_FUNCTION); id++)
        if (self_us[id] && fits_pattern(function_name(analysis->profile, id), counters))
            sum_us += (double)self_us[id];
    return cell_percent(sum_us, analysis->cpu_us).number;
}
