// How a script's time divides, in the summary.
#include "analysis/code/scripts.h"
#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

static const struct {
    const char *key, *word;
} works[WORK_KINDS] = {{"interpreter_s", "interpreter"}, {"native_s", "native"}, {"import_s", "import"}};

// 0 for a row that is not a script's.
static double total_s(const struct sheet *sheet, size_t row)
{
    double sum_s = 0;
    for (int work = 0; work < WORK_KINDS; work++)
        sum_s += fmax(sheet_number(sheet, row, works[work].key), 0);
    return sum_s;
}

void section_scripts(struct page *page, const struct analysis *analysis)
{
    static const double notable_share = 0.05;
    AUTO(sheet_free) struct sheet scripts = scripts_sheet(analysis);
    if (total_s(&scripts, 0) <= notable_share * analysis->cpu_us / 1e6)
        return;
    page_say(page, STYLE_PLAIN, "Scripts  %s s in the interpreter   %s s in native code   %s s importing",
             figure_seconds(sheet_number(&scripts, 0, "interpreter_s")).text,
             figure_seconds(sheet_number(&scripts, 0, "native_s")).text,
             figure_seconds(sheet_number(&scripts, 0, "import_s")).text);
}

// The largest part of a line's time, as in "native 97%"; null unless the line is a script's.
static char *describe_work(const struct sheet *lines, size_t row)
{
    double whole_s = total_s(lines, row);
    int most = 0;
    for (int work = 0; work < WORK_KINDS; work++)
        if (sheet_number(lines, row, works[work].key) > sheet_number(lines, row, works[most].key))
            most = work;
    return whole_s > 0 ? text_format("%3.0f%% %s", 100 * sheet_number(lines, row, works[most].key) / whole_s,
                                     works[most].word)
                       : NULL;
}

static const struct field shown_fields[] = {
    {"self", FIELD_PERCENT},
    {"file", FIELD_PLACE},
    {"line", FIELD_INTEGER},
    {"work", FIELD_TEXT},
    {"detail", FIELD_TEXT},
    {"stale", FIELD_FLAG},
    {0},
};

bool print_script_lines(struct page *page, const struct sheet *lines, size_t count)
{
    AUTO(sheet_free) struct sheet shown = sheet_new(lines->profile, shown_fields);
    bool has_script = false;
    for (size_t row = 0; row < count; row++) {
        has_script |= total_s(lines, row) > 0;
        sheet_add(&shown,
                  (union cell[]){
                      sheet_cell(lines, row, "self_percent"),
                      sheet_cell(lines, row, "file"),
                      sheet_cell(lines, row, "line"),
                      sheet_keep(&shown, describe_work(lines, row)),
                      sheet_cell(lines, row, sheet_text(lines, row, "source") ? "source" : "function"),
                      sheet_cell(lines, row, "stale"),
                  });
    }
    if (has_script)
        text_print_sheet(page, &shown, &(struct layout){{"self", "file", "work", "detail"}, .is_bare = true},
                         count);
    return has_script;
}
