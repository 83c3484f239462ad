// The user's lines, and how a script's time divides, in the summary.
#include "analysis/code/hotspots.h"
#include "analysis/figures.h"
#include "analysis/workers/programs.h"
#include "core/alloc.h"
#include "core/file.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"
#include "profile/ownership.h"

enum { MOST_LINES = 5, LEAST_PERCENT = 1, NOTABLE_REST_PERCENT = 10 };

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

// The largest part of a line's time, as in "97% native"; null for compiled code that works by itself.
static char *describe_work(const struct hotspot *line)
{
    static const char *const words[WORK_KINDS] = {"interpreter", "native", "import"};
    const struct script_times *times = &line->script;
    int most = 0;
    for (int work = 0; work < WORK_KINDS; work++)
        most = times->seconds[work] > times->seconds[most] ? work : most;
    if (line->worker_s >= line->work_s / 4)
        return text_format("%3.0f%% workers", 100 * line->worker_s / line->work_s);
    return total_s(times) > 0
               ? text_format("%3.0f%% %s", 100 * times->seconds[most] / line->work_s, words[most])
               : NULL;
}

static const struct field shown_fields[] = {
    {"share", FIELD_PERCENT},
    {"file", FIELD_PLACE},
    {"line", FIELD_INTEGER},
    {"work", FIELD_TEXT},
    {"detail", FIELD_TEXT},
    {"stale", FIELD_FLAG, .marks_stale = true},
    {0},
};

static void explain_no_lines(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet modules = query_run(analysis, &modules_table);
    SHEET_SORT(hotspot, &modules, total_s);
    SHEET_EACH (hotspot, row, &modules) {
        uint32_t flags = profile_module(analysis->profile, (uint32_t)row->key)->flags;
        if (!(flags & MODULE_PROGRAM))
            continue;
        const char *path = row->module, *program = path_name(path);
        if (!(flags & (MODULE_UNREADABLE | MODULE_STRIPPED | MODULE_NO_LINES)))
            break;
        // The table of programs tells what there is to know of a pipeline's tools.
        AUTO(sheet_free) struct sheet programs = query_run(analysis, &programs_table);
        if (!path_is_own(path, NULL, 0) && programs_are_several(analysis, &programs))
            return;
        if (program_kind_of(program) == PROGRAM_SHELL)
            page_say(page, STYLE_WARNING, "No source lines: sonde does not see the lines of a shell script.");
        else if (flags & MODULE_UNREADABLE)
            page_say(page, STYLE_WARNING,
                     "No source lines: %s was deleted or rebuilt before it could be read.", program);
        else
            page_say(page, STYLE_WARNING, "No source lines: %s has no debug information. %s", program,
                     path_is_own(path, NULL, 0) ? "Build it with -g." : "Install its debug package.");
        return;
    }
    page_say(
        page, STYLE_WARNING,
        "No lines of your own: the sampled source is not on this machine, or belongs to an installed package "
        "(--own DIR names yours).");
}

// The CPU time in which threads that have no line of the user's spin. Other sections tell of it.
static double unowned_spin_s(const struct analysis *analysis)
{
    double sum_us = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_STACK); id++)
        sum_us += analysis->stacks[id].spin && !analysis->stacks[id].own_frame
                      ? (double)analysis->stacks[id].self_us
                      : 0;
    return sum_us / 1e6;
}

double section_own_lines(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    enum { LEAST_SAMPLES_TO_EXPLAIN = 10 };
    AUTO(sheet_free)
    struct sheet lines = query_run(analysis, &own_lines_table),
                 shown = sheet_new(analysis->profile, shown_fields);
    double cpu_s = analysis->cpu_us / 1e6, own_s = 0, worker_s = 0;
    SHEET_EACH (hotspot, line, &lines) {
        double percent = 100 * line->work_s / cpu_s;
        own_s += line->work_s;
        worker_s += line->worker_s;
        if (shown.row_count < MOST_LINES && percent >= (shown.row_count ? LEAST_PERCENT : 1e-9))
            sheet_add(&shown,
                      (union cell[]){cell_number(percent), cell_text(line->place.file),
                                     cell_number(line->place.line), sheet_keep(&shown, describe_work(line)),
                                     cell_text(line->place.source ?: line->place.function),
                                     cell_number(line->place.stale)});
    }
    if (!shown.row_count) {
        if (analysis->sample_count >= LEAST_SAMPLES_TO_EXPLAIN)
            explain_no_lines(page, analysis);
        return 0;
    }
    page_say(page, STYLE_HEADING, "Your lines (with %s, and the libraries they call)",
             worker_s > own_s / 100 ? "their workers" : "what they inline");
    text_print_sheet(page, &shown, &(struct layout){{"share", "file", "work", "detail"}, .is_bare = true},
                     shown.row_count);
    double rest_s = fmax(analysis->sampled_us / 1e6, own_s) - own_s - unowned_spin_s(analysis);
    if (100 * rest_s / cpu_s >= NOTABLE_REST_PERCENT && analysis->sample_count >= LEAST_SAMPLES_TO_EXPLAIN)
        page_say(page, STYLE_PLAIN, "  %s does not come from any of your lines.",
                 figure_percent(100 * rest_s / cpu_s).text);
    return wall->seconds[WALL_COMPUTING] * (own_s >= rest_s ? 1 : own_s / cpu_s);
}
