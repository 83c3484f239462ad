// How a script's time divides, in the summary.
#include "analysis/code/hotspots.h"
#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

// 0 for a line that is not a script's.
static double total_s(const struct script_times *times)
{
    double sum_s = 0;
    for (int work = 0; work < WORK_KINDS; work++)
        sum_s += fmax(times->seconds[work], 0);
    return sum_s;
}

void section_scripts(struct page *page, const struct analysis *analysis)
{
    static const double notable_share = 0.05;
    struct script_times times = scripts_measure(analysis);
    if (total_s(&times) <= notable_share * analysis->cpu_us / 1e6)
        return;
    page_say(page, STYLE_PLAIN, "Scripts  %s s in the interpreter   %s s in native code   %s s importing",
             figure_seconds(times.seconds[WORK_INTERPRETER]).text,
             figure_seconds(times.seconds[WORK_NATIVE]).text,
             figure_seconds(times.seconds[WORK_IMPORT]).text);
}

// The largest part of a line's time, as in "97% native"; null unless the line is a script's.
static char *describe_work(const struct script_times *times)
{
    static const char *const words[WORK_KINDS] = {"interpreter", "native", "import"};
    int most = 0;
    for (int work = 0; work < WORK_KINDS; work++)
        most = times->seconds[work] > times->seconds[most] ? work : most;
    return total_s(times) > 0
               ? text_format("%3.0f%% %s", 100 * times->seconds[most] / total_s(times), words[most])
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
    for (const struct hotspot *row = SHEET_ROWS(hotspot, lines); shown.row_count < count; row++) {
        has_script |= total_s(&row->script) > 0;
        sheet_add(&shown, (union cell[]){cell_number(row->self_percent), cell_text(row->place.file),
                                         cell_number(row->place.line),
                                         sheet_keep(&shown, describe_work(&row->script)),
                                         cell_text(row->place.source ?: row->place.function),
                                         cell_number(row->place.stale)});
    }
    if (has_script)
        text_print_sheet(page, &shown, &(struct layout){{"self", "file", "work", "detail"}, .is_bare = true},
                         count);
    return has_script;
}
