#include "analysis/listing/listing.h"

#include "analysis/code/hotspots.h"
#include "analysis/memory/peak.h"
#include "analysis/place.h"
#include "core/alloc.h"

#include <string.h>

struct listed_line {
    uint32_t file, line;
    struct stack_sum time;
    uint32_t first_line; // of the subject's function that has a frame here; else 0
    double resident_bytes, worker_s;
};

static struct listed_line *list_line(struct table *lines, uint32_t file, uint32_t line)
{
    return table_upsert(lines, &(struct listed_line){file, line}, NULL);
}

// Returns, by frame, its row in `lines` plus 1, or 0.
static uint32_t *list_frames(const struct profile *profile, struct subject subject, struct table *lines)
{
    uint32_t *numbers = alloc_zeroed(profile_count(profile, ROW_FRAME), sizeof *numbers);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FRAME); id++) {
        const struct frame *frame = profile_frame(profile, id);
        if (!frame->file || !frame->line || !subject_has_frame(profile, subject, frame))
            continue;
        const struct function *function = profile_function(profile, frame->function);
        struct listed_line *line = list_line(lines, frame->file, frame->line);
        line->first_line = function->file == frame->file && function->line ? function->line : frame->line;
        numbers[id] = table_index(lines, line) + 1;
    }
    return numbers;
}

// By stack, the CPU time of the forked workers below it.
static uint64_t *measure_forked(const struct analysis *analysis)
{
    uint32_t count = profile_count(analysis->profile, ROW_STACK);
    uint64_t *forked_us = alloc_zeroed(count, sizeof *forked_us);
    for (uint32_t id = count; id-- > 1;)
        forked_us[profile_stack(analysis->profile, id)->parent] +=
            analysis->stacks[id].starts_worker ? analysis->stacks[id].total_us : forked_us[id];
    return forked_us;
}

// A forked worker counts at the line that gave it work, and not also at the one that started it.
static void add_time(const struct analysis *analysis, const double *workers_s, const uint32_t *numbers,
                     struct table *lines)
{
    AUTO(alloc_free) uint64_t *forked_us = measure_forked(analysis);
    for (uint32_t at = 1; at < analysis->stacks[0].size; at++) {
        uint32_t id = analysis->preorder[at], number = numbers[profile_stack(analysis->profile, id)->frame];
        if (!number)
            continue;
        struct stack_sum *time = &((struct listed_line *)table_row(lines, number - 1))->time;
        uint64_t left_out_us = at >= time->counted_until ? forked_us[id] : 0;
        stack_sum_add(time, analysis, at);
        time->total_us -= left_out_us;
    }
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_FRAME); id++)
        if (numbers[id])
            ((struct listed_line *)table_row(lines, numbers[id] - 1))->worker_s += workers_s[id];
}

// Memory is at the user's line that asked for it, and also at the innermost line. False if it was not
// weighed.
static bool add_memory(const struct analysis *analysis, const uint32_t *numbers, struct table *lines)
{
    AUTO(memory_peak_free) struct memory_peak peak = memory_peak_find(analysis);
    MEMORY_PEAK_EACH (row, &peak, analysis) {
        uint32_t number = numbers[analysis->stacks[row->stack].own_frame]
                              ?: numbers[profile_stack(analysis->profile, row->stack)->frame];
        if (number)
            ((struct listed_line *)table_row(lines, number - 1))->resident_bytes +=
                memory_peak_bytes(&peak, row);
    }
    return peak.has_rows;
}

// A function's text is in the excerpts that hold a frame of it, but for those of a function around it.
static void list_text(const struct profile *profile, struct subject subject, struct table *lines)
{
    TABLE_EACH (const struct source, source, &profile->tables[ROW_SOURCE]) {
        bool is_wanted = subject.path && profile_file(profile, source->file)->path == subject.path;
        struct listed_line key = {source->file, source->first_line};
        for (const char *text = profile_string(profile, source->text); (text = strchr(text, '\n')); text++) {
            const struct listed_line *line = subject.name ? table_find(lines, &key) : NULL;
            is_wanted |= line && line->first_line && line->first_line <= source->first_line;
            key.line++;
        }
        while (is_wanted && key.line-- != source->first_line)
            list_line(lines, source->file, key.line);
    }
}

static int in_order(const void *first, const void *second)
{
    const struct listed_line *a = first, *b = second;
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

static const struct field fields[] = {LINE_COLUMNS(line_row, NULL),
                                      HOTSPOT_COLUMNS(line_row),
                                      COLUMN(line_row, count, FIELD_INTEGER),
                                      COLUMN(line_row, resident_bytes, FIELD_BYTES),
                                      SOURCE_COLUMNS(line_row),
                                      COLUMN(line_row, worker_s, FIELD_SECONDS),
                                      {0}};

struct sheet listing_sheet(const struct analysis *analysis, const double *workers_s, struct subject subject)
{
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table lines = TABLE_OF(struct listed_line, time);
    AUTO(alloc_free) uint32_t *numbers = list_frames(profile, subject, &lines);
    add_time(analysis, workers_s, numbers, &lines);
    bool has_memory = add_memory(analysis, numbers, &lines);
    list_text(profile, subject, &lines);
    TABLE_EACH (const struct line_count, counted, &profile->tables[ROW_LINE_COUNT])
        if (subject.path && profile_file(profile, counted->file)->path == subject.path)
            list_line(&lines, counted->file, counted->line);
    vec_sort(lines.rows, lines.count, lines.row_size, in_order);

    struct sheet sheet = SHEET_OF(line_row, profile, fields);
    TABLE_EACH (const struct listed_line, line, &lines) {
        struct frame frame = {.file = line->file, .line = line->line};
        const char *text = source_line_text(analysis, &frame);
        struct line_row row = {{.file = cell_file(profile, line->file).text,
                                line->line,
                                .stale = cell_is_stale(profile, &frame).number},
                               HOTSPOT_FIGURES(analysis, line->time.self_us, line->time.total_us),
                               counts_of_line(&analysis->counts, &frame),
                               has_memory ? round(line->resident_bytes) : NAN,
                               line->worker_s};
        row.place.source =
            sheet_keep(&sheet, text ? text_format("%.*s", (int)strcspn(text, "\n"), text) : NULL).text;
        sheet_add(&sheet, &row);
    }
    return sheet;
}
