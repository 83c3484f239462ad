// The #SBATCH lines of a set.
#include "analysis/figures.h"
#include "output/report/set/parts.h"

#include <string.h>

static struct figure figure_hours(double hours)
{
    return hours >= 99.5 ? figure_count(hours) : figure_fixed(hours, (int)fmin(1 - floor(log10(hours)), 6));
}

static bool lacks_runs(const struct set *set)
{
    SHEET_EACH (group_row, group, &set->omissions)
        if (group->cause == WHY_RUNNING || group->cause == WHY_DAMAGED)
            return true;
    return overview_of(set)->missing_tasks > 0;
}

void set_print_requests(struct page *page, const struct set *set)
{
    const struct set_overview *overview = overview_of(set);
    if (!set->requests.row_count)
        return;
    print_heading_of_part(page, "Ask Slurm for this, plus what the rest of the script needs");
    SHEET_EACH (request_row, row, &set->requests) {
        bool is_usual = strcmp(row->id, "usual") == 0,
             is_named = !is_usual && !row->array && row->runs < overview->runs;
        if (row->runs < overview->runs || !is_usual)
            page_say(page, STYLE_FAINT, "# %s %s %s%s%s%s", figure_count(row->runs).text,
                     plural(row->runs, "run", "runs"), row->words,
                     row->is_guess != 0 ? " (a guess: twice as much)" : "", is_named ? ": " : "",
                     is_named ? row->names : "");
        print_for_script(page, "", row->sbatch);
    }
    if (lacks_runs(set))
        page_say(page, STYLE_PLAIN,
                 "Runs that have not ended, or have no whole profile, may need more than this.");
    double percent = 100 * overview->saved_core_hours / overview->reserved_core_hours;
    if (percent >= 1)
        page_say(page, STYLE_PLAIN, "That would have saved %s of %s core-hours (%.0f%%).",
                 figure_hours(overview->saved_core_hours).text,
                 figure_hours(overview->reserved_core_hours).text, percent);
}
