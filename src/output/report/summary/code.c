// Where the CPU time went, in the summary.
#include "analysis/code/hotspots.h"
#include "analysis/figures.h"
#include "analysis/trust.h"
#include "core/alloc.h"
#include "core/file.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"
#include "profile/ownership.h"

#include <string.h>

enum { MOST_FUNCTIONS = 6, MOST_LINES = 5, LEAST_PERCENT = 1, NOTABLE_UNEXPLAINED_PERCENT = 3 };

static size_t count_notable(const struct sheet *sheet, size_t most)
{
    size_t count = 0;
    while (count < MIN(most, sheet->row_count) &&
           sheet_number(sheet, count, "self_percent") >= (count ? LEAST_PERCENT : 1e-9))
        count++;
    return count;
}

// For the user's function, where it is. For another, its library and the user's line that leads to it.
static char *describe_origin(const struct sheet *functions, size_t row)
{
    const char *file = sheet_text(functions, row, "file"), *module = sheet_text(functions, row, "module");
    struct buffer text = {0};
    if (file && sheet_number(functions, row, "own") != 0) {
        figure_append_place(&text, file, sheet_number(functions, row, "line"));
        return text.bytes;
    }
    const char *language = sheet_text(functions, row, "language");
    if (language && (strcmp(language, "python") == 0 || strcmp(language, "r") == 0))
        buffer_text(&text, file ? path_name(file) : "");
    else if (module && !strstr(sheet_text(functions, row, "name"), path_name(module)))
        buffer_text(&text, path_name(module));
    if (sheet_number(functions, row, "own_s") > sheet_number(functions, row, "self_s") / 2) {
        buffer_text(&text, text.size ? ", from " : "from ");
        figure_append_place(&text, sheet_text(functions, row, "own_file"),
                            sheet_number(functions, row, "own_line"));
    }
    return text.bytes;
}

static const struct field shown_fields[] = {
    {"name", FIELD_FUNCTION},    {"self", FIELD_PERCENT}, {"seconds", FIELD_SECONDS},
    {"origin", FIELD_PLACE, ""}, {"line", FIELD_INTEGER}, {0},
};

void section_functions(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet functions = functions_sheet(analysis), samples = samples_sheet(analysis);
    AUTO(sheet_free) struct sheet shown = sheet_new(analysis->profile, shown_fields);
    size_t count = count_notable(&functions, MOST_FUNCTIONS);
    if (!count)
        return;
    for (size_t row = 0; row < count; row++)
        sheet_add(&shown,
                  (union cell[]){sheet_cell(&functions, row, "name"),
                                 sheet_cell(&functions, row, "self_percent"),
                                 sheet_cell(&functions, row, "self_s"),
                                 sheet_keep(&shown, describe_origin(&functions, row)), cell_number(NAN)});
    if (sheet_number(&samples, 0, "unexplained_percent") >= NOTABLE_UNEXPLAINED_PERCENT)
        sheet_add(&shown, (union cell[]){
                              cell_text("[not sampled]"), sheet_cell(&samples, 0, "unexplained_percent"),
                              sheet_cell(&samples, 0, "unexplained_s"), cell_text(NULL), cell_number(NAN)});
    text_print_sheet(page, &shown, &(struct layout){{"name", "self", "seconds", "origin"}, "Functions"},
                     shown.row_count);
}

static void explain_no_lines(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet modules = modules_sheet(analysis);
    sheet_sort(&modules, "total_s");
    for (size_t row = 0; row < modules.row_count; row++) {
        if (sheet_number(&modules, row, "program") == 0)
            continue;
        const char *path = sheet_text(&modules, row, "module"), *program = path_name(path);
        const char *names = sheet_text(&modules, row, "names");
        if (strcmp(names, "lines") == 0)
            break;
        if (strcmp(names, "unreadable") == 0)
            page_say(page, STYLE_PLAIN, "No source lines: %s was deleted or rebuilt before it could be read.",
                     program);
        else
            page_say(page, STYLE_PLAIN, "No source lines: %s has no debug information. %s", program,
                     path_is_own(path, NULL, 0) ? "Build it with -g." : "Install its debug package.");
        return;
    }
    page_say(
        page, STYLE_PLAIN,
        "No lines of your own: the sampled source is not on this machine, or belongs to an installed package "
        "(--own DIR names yours).");
}

void section_own_lines(struct page *page, const struct analysis *analysis)
{
    enum { LEAST_SAMPLES_TO_EXPLAIN = 10 };
    AUTO(sheet_free) struct sheet lines = own_lines_sheet(analysis);
    size_t count = count_notable(&lines, MOST_LINES);
    if (count) {
        page_say(page, STYLE_HEADING, "Your lines (with what they inline, and the libraries they call)");
        const char *detail = sheet_text(&lines, 0, "source") ? "source" : "function";
        if (!print_script_lines(page, &lines, count))
            text_print_sheet(page, &lines,
                             &(struct layout){{"self_percent", "file", detail}, .is_bare = true}, count);
    } else if (analysis->sample_count >= LEAST_SAMPLES_TO_EXPLAIN) {
        explain_no_lines(page, analysis);
    }
}
