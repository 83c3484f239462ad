#include "output/report/annotation.h"

#include "analysis/figures.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/table.h"
#include "output/report/glyphs.h"
#include "output/report/summary/sections.h"

#include <string.h>

enum { CONTEXT_LINES = 5, ALWAYS_WHOLE_LINES = 60, TAB_COLUMNS = 8, HOT_PERCENT = 10, WORK_COLUMN = 50 };
enum { NEARLY_ALL_PERCENT = 95, NOTABLE_BYTES = 8 << 20, MEMORY_COLUMNS = 10, WORKER_COLUMNS = 11 };

static const char stale_warning[] = "This source is newer than its binary, so its lines may have moved.";

// `figures` are ours, and `text` is the profile's.
static void print_line(struct page *page, enum style style, const char *figures, const char *text)
{
    AUTO(buffer_free) struct buffer line = {0};
    buffer_text(&line, figures);
    for (size_t column = 0; *text == '\t' || *text == ' '; text++)
        do
            buffer_text(&line, " ");
        while (++column % TAB_COLUMNS && *text == '\t');
    glyphs_append(&line, text);
    if (page->wraps)
        glyphs_fit(&line, page->width, CUT_END);
    page_put(page, style, line.bytes);
    page_end_line(page);
}

static struct figure unless_zero(double value, struct figure figure)
{
    return value > 0 ? figure : (struct figure){""};
}

static enum style heat_style(double percent)
{
    return percent >= HOT_PERCENT ? STYLE_HEADING : percent > 0 ? STYLE_PLAIN : STYLE_FAINT;
}

static void print_title(struct page *page, const struct subject_total *subject)
{
    AUTO(buffer_free) struct buffer calls = {0};
    double count = subject->calls;
    buffer_text(&calls, "");
    if (count > 0)
        buffer_format(&calls, ", %s %s", figure_count(count).text, plural(count, "call", "calls"));
    page_say(page, STYLE_HEADING, "%s: %s s self, %s s in all (%s of the CPU time)%s", subject->name,
             figure_seconds(subject->self_s).text, figure_seconds(subject->total_s).text,
             figure_percent(subject->total_percent).text, calls.bytes);
}

static bool has_run(const struct line_row *row)
{
    return row->total_s > 0 || row->worker_s > 0 || row->count > 0 || row->resident_bytes >= NOTABLE_BYTES;
}

static bool is_worth_showing(const struct sheet *lines, size_t row)
{
    const struct line_row *rows = SHEET_ROWS(line_row, lines);
    if (!rows[row].place.source)
        return has_run(&rows[row]);
    size_t end = MIN(row + CONTEXT_LINES + 1, lines->row_count);
    for (size_t near = row - MIN(row, CONTEXT_LINES); near < end; near++)
        if (has_run(&rows[near]))
            return true;
    return lines->row_count <= ALWAYS_WHOLE_LINES;
}

// 0 if nothing was counted.
static int count_width(const struct sheet *lines)
{
    double most = NAN;
    SHEET_EACH (line_row, row, lines)
        most = fmax(most, row->count);
    return isnan(most) ? 0 : (int)MAX(strlen(figure_count(most).text), strlen("count")) + 2;
}

// 0 unless a line holds enough to matter.
static int memory_width(const struct sheet *lines)
{
    SHEET_EACH (line_row, row, lines)
        if (row->resident_bytes >= NOTABLE_BYTES)
            return MEMORY_COLUMNS;
    return 0;
}

// 0 unless a line has workers.
static int worker_width(const struct sheet *lines)
{
    SHEET_EACH (line_row, row, lines)
        if (row->worker_s > 0)
            return WORKER_COLUMNS;
    return 0;
}

// Of the columns that only some listings have.
struct widths {
    int workers, count, memory;
};

static void print_source_line(struct page *page, const struct line_row *row, struct widths widths,
                              double cpu_s)
{
    double self_s = row->self_s, total_s = row->total_s;
    double percent = row->total_percent, count = row->count;
    AUTO(text_free)
    char *figures =
        text_format("%8s %8s %6s%*s%*s%*s %6.0f  ", unless_zero(self_s, figure_fixed(self_s, 3)).text,
                    unless_zero(total_s, figure_fixed(total_s, 3)).text,
                    unless_zero(total_s, figure_percent(percent)).text, widths.workers,
                    unless_zero(row->worker_s, figure_fixed(row->worker_s, 3)).text, widths.count,
                    unless_zero(count + 1, figure_count(count)).text, widths.memory,
                    unless_zero(widths.memory * row->resident_bytes, figure_bytes(row->resident_bytes)).text,
                    row->place.line);
    const char *source = row->place.source;
    print_line(page, heat_style(percent + 100 * row->worker_s / cpu_s), figures,
               source ? source : "(no text was saved)");
}

static void print_source(struct page *page, const struct sheet *lines, bool is_whole, double cpu_s)
{
    struct widths widths = {worker_width(lines), count_width(lines), memory_width(lines)};
    const char *file = NULL;
    double next_line = 0;
    SHEET_EACH (line_row, row, lines) {
        if (!is_whole && !is_worth_showing(lines, (size_t)(row - SHEET_ROWS(line_row, lines))))
            continue;
        if (row->place.file != file) {
            file = row->place.file;
            if (row->place.stale != 0)
                page_say(page, STYLE_ALARM, "%s", stale_warning);
            AUTO(text_free)
            char *titles =
                text_format("%8s %8s %6s%*s%*s%*s %6s  ", "self s", "total s", "total", widths.workers,
                            widths.workers ? "workers s" : "", widths.count, widths.count ? "count" : "",
                            widths.memory, widths.memory ? "memory" : "", "line");
            print_line(page, STYLE_FAINT, titles, file);
        } else if (row->place.line != next_line) {
            page_say(page, STYLE_FAINT, "%*s", 34 + widths.workers + widths.count + widths.memory, "…");
        }
        print_source_line(page, row, widths, cpu_s);
        next_line = row->place.line + 1;
    }
}

static void append_work(struct buffer *out, const struct instruction_row *row)
{
    double element_bits = row->element_bits, vector_bits = row->vector_bits;
    if (vector_bits > 0)
        buffer_format(out, "vector, %.0f-bit: %.0f × f%.0f", vector_bits, vector_bits / element_bits,
                      element_bits);
    else if (element_bits > 0) // SVE's code does not say how long a vector is
        buffer_format(out, "%s f%.0f", row->arithmetic, element_bits);
    if (row->divides != 0)
        buffer_text(out, element_bits > 0 ? ", divider" : "integer division");
}

static void print_instruction(struct page *page, const struct instruction_row *row)
{
    double self_s = row->self_s, percent = row->self_percent;
    double line = row->place.line;
    AUTO(text_free)
    char *figures =
        text_format("%8s %6s %8jx %6s  ", unless_zero(self_s, figure_fixed(self_s, 3)).text,
                    unless_zero(self_s, figure_percent(percent)).text, (uintmax_t)fmin(row->address, 0x1p63),
                    unless_zero(line, figure_fixed(line, 0)).text);
    AUTO(buffer_free) struct buffer text = {0};
    buffer_format(&text, "%-11s %-*s ", row->mnemonic, WORK_COLUMN - 12, row->operands);
    append_work(&text, row);
    print_line(page, heat_style(percent), figures, text.bytes);
}

// A compiler weaves lines together, so each one's text is shown once, and its number then stands for it.
// `shown` holds the numbers of one file.
static void introduce_line(struct page *page, const struct instruction_row *row, struct table *shown)
{
    double line = row->place.line;
    if (!table_insert(shown, &line))
        return;
    AUTO(buffer_free) struct buffer place = {0};
    figure_append_place(&place, row->place.file, line);
    buffer_format(&place, "  %s", row->place.source ?: "");
    print_line(page, STYLE_PLAIN, "                 ", place.bytes);
}

static void print_assembly(struct page *page, const struct sheet *code, double self_s)
{
    double shown_s = 0;
    AUTO(table_free) struct table shown = SET_OF(double);
    const char *shown_file = NULL;
    bool is_stale = false;
    SHEET_EACH (instruction_row, row, code) {
        const char *function = row->function, *file = row->place.file;
        if (row == SHEET_ROWS(instruction_row, code) || function != row[-1].function) {
            print_line(page, STYLE_FAINT, "  self s   self  address   line  in ", function);
            shown_file = NULL;
        } else if (row->address != row[-1].address + row[-1].size) {
            page_say(page, STYLE_FAINT, "%26s", "…");
        }
        if (file && row->place.line > 0) {
            if (file != shown_file)
                table_clear(&shown);
            shown_file = file;
            introduce_line(page, row, &shown);
        }
        print_instruction(page, row);
        shown_s += row->self_s;
        is_stale |= row->place.stale != 0;
    }
    // The instructions include what the function inlines, and its self time does not.
    if (shown_s < self_s * NEARLY_ALL_PERCENT / 100)
        page_say(page, STYLE_FAINT, "At least %s s of it are in code that is not saved in the profile.",
                 figure_seconds(self_s - shown_s).text);
    if (is_stale)
        page_say(page, STYLE_ALARM, "%s", stale_warning);
}

static void print_text(struct page *page, const struct analysis *analysis, struct subject subject,
                       const struct sheet *rows, const struct annotation_request *request)
{
    struct subject_total title = subject_measure(analysis, subject);
    const char *module = title.module;
    print_title(page, &title);
    if (rows->row_count && request->shows_assembly)
        print_assembly(page, rows, title.self_s);
    else if (rows->row_count)
        print_source(page, rows, request->is_whole, analysis->cpu_us / 1e6);
    else if (request->shows_assembly)
        page_say(page, STYLE_PLAIN,
                 "No instructions were saved. Sonde saves them for compiled functions with at least 2%% self "
                 "time, and only the hot parts of a large function.");
    else
        page_say(page, STYLE_PLAIN, "No lines are known for it in %s. Build with -g, or try --asm.",
                 module ? path_name(module) : "this profile");
}

static void append_rows(struct sheet *all, struct sheet *rows)
{
    if (!all->fields)
        *all = sheet_of_row(rows->profile, rows->fields, NULL, rows->row_cells * sizeof(union cell));
    for (size_t row = 0; row < rows->row_count; row++)
        sheet_add(all, sheet_row(rows, row));
    VEC_EACH (text, &rows->kept)
        sheet_keep(all, *text);
    rows->kept.count = 0;
}

struct error *annotation_print(struct page *page, const struct analysis *analysis,
                               const struct annotation_request *request)
{
    AUTO(vec_free) subject_list subjects = {0};
    AUTO(alloc_free) double *workers_s = frame_workers_measure(analysis);
    struct error *err = subjects_find(analysis, workers_s, request->wanted, &subjects);
    if (err)
        return err;
    AUTO(sheet_free) struct sheet all = {0};
    VEC_EACH (subject, &subjects) {
        AUTO(sheet_free) struct sheet rows = {0};
        if (!request->shows_assembly)
            rows = listing_sheet(analysis, workers_s, *subject);
        else if ((err = assembly_sheet(analysis, *subject, request->is_whole, &rows)))
            return err;
        if (request->format != FORMAT_TEXT) {
            append_rows(&all, &rows);
            continue;
        }
        if (subject != subjects.items)
            page_end_line(page);
        print_text(page, analysis, *subject, &rows, request);
    }
    if (request->format != FORMAT_TEXT) {
        view_print_sheet(page, &(struct view_request){.format = request->format}, &all);
    } else if (!section_count_gaps(page, analysis) &&
               (analysis->counts.lines.count || analysis->counts.call_counts.count)) {
        page_say(page, STYLE_FAINT,
                 "The counts are exact. Counting slows the program, so take the times from a run without "
                 "counting.");
    }
    if (request->format == FORMAT_TEXT)
        section_stretch(page, analysis);
    return NULL;
}
