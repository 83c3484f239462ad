#include "analysis/code/counts.h"

#include "analysis/place.h"
#include "core/alloc.h"

struct counted_line {
    uint32_t file, line;
    uint64_t count;
};

static void add_calls(const struct profile *profile, uint32_t stack, uint64_t count, struct counts *counts)
{
    // A function's first instructions may be those of something that it inlines.
    while (stack_tip(profile, stack)->flags & FRAME_INLINED)
        stack = profile_stack(profile, stack)->parent;
    struct call_count key = {stack_tip(profile, stack)->function,
                             profile_stack(profile, profile_stack(profile, stack)->parent)->frame};
    ((struct call_count *)table_upsert(&counts->call_counts, &key, NULL))->count += count;
    counts->calls[key.function] += count;
    counts->all_calls += (double)count;
}

struct counts counts_measure(const struct profile *profile, const struct tallies *tallies, bool is_whole_job)
{
    struct counts counts = {alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *counts.calls),
                            .call_counts = TABLE_OF(struct call_count, count),
                            .lines = TABLE_OF(struct counted_line, count)};
    if (!is_whole_job)
        return counts;
    TALLIES_EACH (id, tallies, TALLY_CALLS) {
        const struct tally *tally = profile_tally(profile, id);
        if (tally->stack)
            add_calls(profile, tally->stack, tallies_get(tallies, id, 0), &counts);
    }
    TABLE_EACH (const struct line_count, row, &profile->tables[ROW_LINE_COUNT]) {
        struct counted_line *line =
            table_upsert(&counts.lines, &(struct counted_line){row->file, row->line}, NULL);
        line->count += row->count;
    }
    return counts;
}

void counts_free(struct counts *counts)
{
    alloc_free(&counts->calls);
    table_free(&counts->call_counts);
    table_free(&counts->lines);
}

double counts_of_line(const struct counts *counts, const struct frame *frame)
{
    const struct counted_line *line =
        table_find(&counts->lines, &(struct counted_line){frame->file, frame->line});
    return line ? (double)line->count : NAN;
}
