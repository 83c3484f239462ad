#include "output/report/annotation.h"

#include "analysis/figures.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/table.h"
#include "output/report/glyphs.h"
#include "output/report/summary/sections.h"

#include <string.h>

enum { CONTEXT_LINES = 5, ALWAYS_WHOLE_LINES = 60, TAB_COLUMNS = 8, HOT_PERCENT = 10, WORK_COLUMN = 50 };
enum { NEARLY_ALL_PERCENT = 95 };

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

static void print_title(struct page *page, const struct sheet *subject)
{
    AUTO(buffer_free) struct buffer calls = {0};
    double count = sheet_number(subject, 0, "calls");
    buffer_text(&calls, "");
    if (count > 0)
        buffer_format(&calls, ", %s %s", figure_count(count).text, plural(count, "call", "calls"));
    page_say(page, STYLE_HEADING, "%s: %s s self, %s s in all (%s of the CPU time)%s",
             sheet_text(subject, 0, "name"), figure_seconds(sheet_number(subject, 0, "self_s")).text,
             figure_seconds(sheet_number(subject, 0, "total_s")).text,
             figure_percent(sheet_number(subject, 0, "total_percent")).text, calls.bytes);
}

static bool has_run(const struct sheet *lines, size_t row)
{
    return sheet_number(lines, row, "total_s") > 0 || sheet_number(lines, row, "count") > 0;
}

static bool is_worth_showing(const struct sheet *lines, size_t row)
{
    if (!sheet_text(lines, row, "source"))
        return has_run(lines, row);
    size_t end = MIN(row + CONTEXT_LINES + 1, lines->row_count);
    for (size_t near = row - MIN(row, CONTEXT_LINES); near < end; near++)
        if (has_run(lines, near))
            return true;
    return lines->row_count <= ALWAYS_WHOLE_LINES;
}

// 0 if nothing was counted.
static int count_width(const struct sheet *lines)
{
    double most = NAN;
    for (size_t row = 0; row < lines->row_count; row++)
        most = fmax(most, sheet_number(lines, row, "count"));
    return isnan(most) ? 0 : (int)MAX(strlen(figure_count(most).text), strlen("count")) + 2;
}

static void print_source_line(struct page *page, const struct sheet *lines, size_t row, int width)
{
    double self_s = sheet_number(lines, row, "self_s"), total_s = sheet_number(lines, row, "total_s");
    double percent = sheet_number(lines, row, "total_percent"), count = sheet_number(lines, row, "count");
    AUTO(text_free)
    char *figures =
        text_format("%8s %8s %6s%*s %6.0f  ", unless_zero(self_s, figure_fixed(self_s, 3)).text,
                    unless_zero(total_s, figure_fixed(total_s, 3)).text,
                    unless_zero(total_s, figure_percent(percent)).text, width,
                    unless_zero(count + 1, figure_count(count)).text, sheet_number(lines, row, "line"));
    const char *source = sheet_text(lines, row, "source");
    print_line(page, heat_style(percent), figures, source ? source : "(no text was saved)");
}

static void print_source(struct page *page, const struct sheet *lines, bool is_whole)
{
    int width = count_width(lines);
    const char *file = NULL;
    double next_line = 0;
    for (size_t row = 0; row < lines->row_count; row++) {
        if (!is_whole && !is_worth_showing(lines, row))
            continue;
        if (sheet_text(lines, row, "file") != file) {
            file = sheet_text(lines, row, "file");
            if (sheet_number(lines, row, "stale") != 0)
                page_say(page, STYLE_ALARM, "%s", stale_warning);
            AUTO(text_free)
            char *titles = text_format("%8s %8s %6s%*s %6s  ", "self s", "total s", "total", width,
                                       width ? "count" : "", "line");
            print_line(page, STYLE_FAINT, titles, file);
        } else if (sheet_number(lines, row, "line") != next_line) {
            page_say(page, STYLE_FAINT, "%*s", 34 + width, "…");
        }
        print_source_line(page, lines, row, width);
        next_line = sheet_number(lines, row, "line") + 1;
    }
}

static void append_work(struct buffer *out, const struct sheet *code, size_t row)
{
    double element_bits = sheet_number(code, row, "element_bits"),
           vector_bits = sheet_number(code, row, "vector_bits");
    if (vector_bits > 0)
        buffer_format(out, "vector, %.0f-bit: %.0f × f%.0f", vector_bits, vector_bits / element_bits,
                      element_bits);
    else if (element_bits > 0) // SVE's code does not say how long a vector is
        buffer_format(out, "%s f%.0f", sheet_text(code, row, "arithmetic"), element_bits);
    if (sheet_number(code, row, "divides") != 0)
        buffer_text(out, element_bits > 0 ? ", divider" : "integer division");
}

static void print_instruction(struct page *page, const struct sheet *code, size_t row)
{
    double self_s = sheet_number(code, row, "self_s"), percent = sheet_number(code, row, "self_percent");
    double line = sheet_number(code, row, "line");
    AUTO(text_free)
    char *figures = text_format("%8s %6s %8jx %6s  ", unless_zero(self_s, figure_fixed(self_s, 3)).text,
                                unless_zero(self_s, figure_percent(percent)).text,
                                (uintmax_t)fmin(sheet_number(code, row, "address"), 0x1p63),
                                unless_zero(line, figure_fixed(line, 0)).text);
    AUTO(buffer_free) struct buffer text = {0};
    buffer_format(&text, "%-11s %-*s ", sheet_text(code, row, "mnemonic"), WORK_COLUMN - 12,
                  sheet_text(code, row, "operands"));
    append_work(&text, code, row);
    print_line(page, heat_style(percent), figures, text.bytes);
}

// A compiler weaves lines together, so each one's text is shown once, and its number then stands for it.
// `shown` holds the numbers of one file.
static void introduce_line(struct page *page, const struct sheet *code, size_t row, struct table *shown)
{
    double line = sheet_number(code, row, "line");
    if (!table_insert(shown, &line))
        return;
    AUTO(buffer_free) struct buffer place = {0};
    figure_append_place(&place, sheet_text(code, row, "file"), line);
    buffer_format(&place, "  %s", sheet_text(code, row, "source") ?: "");
    print_line(page, STYLE_PLAIN, "                 ", place.bytes);
}

static void print_assembly(struct page *page, const struct sheet *code, double self_s)
{
    double shown_s = 0;
    AUTO(table_free) struct table shown = SET_OF(double);
    const char *shown_file = NULL;
    bool is_stale = false;
    for (size_t row = 0; row < code->row_count; row++) {
        const char *function = sheet_text(code, row, "function"), *file = sheet_text(code, row, "file");
        if (!row || function != sheet_text(code, row - 1, "function")) {
            print_line(page, STYLE_FAINT, "  self s   self  address   line  in ", function);
            shown_file = NULL;
        } else if (sheet_number(code, row, "address") !=
                   sheet_number(code, row - 1, "address") + sheet_number(code, row - 1, "size")) {
            page_say(page, STYLE_FAINT, "%26s", "…");
        }
        if (file && sheet_number(code, row, "line") > 0) {
            if (file != shown_file)
                table_clear(&shown);
            shown_file = file;
            introduce_line(page, code, row, &shown);
        }
        print_instruction(page, code, row);
        shown_s += sheet_number(code, row, "self_s");
        is_stale |= sheet_number(code, row, "stale") != 0;
    }
    // The instructions include what the function inlines, and its self time does not.
    if (shown_s < self_s * NEARLY_ALL_PERCENT / 100)
        page_say(page, STYLE_FAINT, "At least %s s of it are in code that the profile did not keep.",
                 figure_seconds(self_s - shown_s).text);
    if (is_stale)
        page_say(page, STYLE_ALARM, "%s", stale_warning);
}

static void print_text(struct page *page, const struct analysis *analysis, struct subject subject,
                       const struct sheet *rows, const struct annotation_request *request)
{
    AUTO(sheet_free) struct sheet title = subject_sheet(analysis, subject);
    const char *module = sheet_text(&title, 0, "module");
    print_title(page, &title);
    if (rows->row_count && request->shows_assembly)
        print_assembly(page, rows, sheet_number(&title, 0, "self_s"));
    else if (rows->row_count)
        print_source(page, rows, request->is_whole);
    else if (request->shows_assembly)
        page_say(page, STYLE_PLAIN,
                 "No instructions: they are kept for compiled functions that take 2%% of the time "
                 "themselves, and of a large one only where it is hot.");
    else
        page_say(page, STYLE_PLAIN, "No lines are known for it in %s. Build with -g, or try --asm.",
                 module ? path_name(module) : "this profile");
}

static void append_rows(struct sheet *all, struct sheet *rows)
{
    if (!all->fields)
        *all = sheet_new(rows->profile, rows->fields);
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
    struct error *err = subjects_find(analysis, request->wanted, &subjects);
    if (err)
        return err;
    AUTO(sheet_free) struct sheet all = {0};
    VEC_EACH (subject, &subjects) {
        AUTO(sheet_free) struct sheet rows = {0};
        if (!request->shows_assembly)
            rows = listing_sheet(analysis, *subject);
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
                 "The counts are exact. Counting slows the program, so take its times from a run without.");
    }
    if (request->format == FORMAT_TEXT)
        section_stretch(page, analysis);
    return NULL;
}
