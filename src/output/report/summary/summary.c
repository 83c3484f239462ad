#include "output/report/summary/summary.h"

#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"

#include <string.h>

enum { MOST_LINES = 40 };

// A section has one of the two functions. Those with a cost are put in its order.
static const struct section {
    void (*print)(struct page *page, const struct analysis *analysis);
    costed_section *print_costed;
    const char *view; // the option of `sonde report` that has all its rows; without one, it is never cut
    bool starts_paragraph;
} sections[] = {
    {section_title},
    {section_failure},
    {section_stretch},
    {NULL, section_resources, "timeline"},
    {section_scripts},
    {section_gpus, .view = "gpus"},

    {NULL, section_gpu_memory, "gpu-memory", true},
    {NULL, section_memory, "memory", true},
    {NULL, section_places, "where", true},
    {NULL, section_rank_places, "where-ranks", true},
    {NULL, section_events, "event-lines", true},
    {NULL, section_programs, "programs", true},
    {NULL, section_own_lines, "own-lines", true},
    {NULL, section_functions, "functions", true},
    {NULL, section_regions, "regions", true},
    {NULL, section_counters, NULL, true},
    {NULL, section_mpi, "mpi", true},
    {NULL, section_nccl, "nccl", true},
    {NULL, section_gpu_work, "kernels", true},
    {NULL, section_files, "files", true},
    {NULL, section_waits, "waits", true},
    {NULL, section_idle_lines, "idle-lines", true},
    {NULL, section_pools, "pools", true},

    {section_findings, NULL, "findings", true},
    {section_starvation, .starts_paragraph = true},
    {section_counts},
    {section_gaps},
    {section_problems},
    {section_samples},
};

struct draft {
    const struct section *section;
    struct page page;
    page_rows rows;
    double cost_s;
    bool is_cut;
};

void section_say_more(struct page *page, size_t count, size_t shown, const char *option)
{
    size_t start = page->text.size;
    if (count <= shown)
        return;
    page_say(page, STYLE_FAINT, "  and %s more: sonde report --%s",
             figure_count((double)(count - shown)).text, option);
    page_mark_row(page, start, PLACE_OF_EXTRA);
}

static size_t count_lines(const struct buffer *text)
{
    size_t count = 0;
    for (size_t at = 0; at < text->size; at++)
        count += text->bytes[at] == '\n';
    return count;
}

static bool is_ranked(const struct draft *draft)
{
    return draft->section->print_costed && draft->section->starts_paragraph;
}

static void order_by_cost(struct draft *drafts)
{
    for (struct draft *next = drafts + 1; next < drafts + COUNT_OF(sections); next++) {
        for (struct draft *at = next; is_ranked(at) && is_ranked(at - 1) && at->cost_s > at[-1].cost_s;
             at--) {
            struct draft later = at[-1];
            at[-1] = *at;
            *at = later;
        }
    }
}

static void put_drafts(struct page *page, const struct draft *drafts)
{
    AUTO(buffer_free) struct buffer views = {0};
    struct buffer *text = &page->text;
    for (const struct draft *draft = drafts; draft < drafts + COUNT_OF(sections); draft++) {
        if (draft->section->starts_paragraph && (text->size < 2 || text->bytes[text->size - 2] != '\n'))
            page_end_line(page);
        if (draft->page.text.size)
            buffer_append(text, draft->page.text.bytes, draft->page.text.size);
        if (draft->is_cut)
            buffer_format(&views, "%s--%s", views.size ? " | " : "", draft->section->view);
    }
    if (views.size)
        page_say(page, STYLE_FAINT, "More rows: sonde report %s", views.bytes);
}

// The row that stands lowest in its table. Null if each table is down to its first.
static struct page_row *weakest_row(struct draft *draft)
{
    struct page_row *weakest = NULL;
    VEC_EACH (row, &draft->rows)
        if (row->place && (!weakest || row->place >= weakest->place))
            weakest = row;
    return weakest;
}

static void cut_row(struct draft *draft, struct page_row *row)
{
    struct buffer *text = &draft->page.text;
    size_t size = row->end - row->start;
    memmove(text->bytes + row->start, text->bytes + row->end, text->size - row->end);
    buffer_truncate(text, text->size - size);
    for (struct page_row *later = row + 1; later < draft->rows.items + draft->rows.count; later++)
        later[-1] = (struct page_row){later->start - size, later->end - size, later->place};
    draft->rows.count--;
}

// Takes out what is worth least: a row if there is one to spare, and else a whole section. False if it
// cannot.
static bool cut_once(struct draft *drafts, double wall_s)
{
    struct draft *chosen = NULL, *last = NULL;
    double least_worth = INFINITY;
    for (struct draft *draft = drafts; draft < drafts + COUNT_OF(sections); draft++) {
        if (!draft->section->view || !draft->page.text.size)
            continue;
        last = is_ranked(draft) ? draft : last;
        const struct page_row *row = weakest_row(draft);
        // A cheap section still says something, and a costly one is mostly told by its first rows.
        double worth =
            row ? (wall_s / 2 + fmin(draft->cost_s, wall_s)) / (double)MIN(row->place, draft->rows.count)
                : INFINITY;
        if (row && (!chosen || worth <= least_worth)) {
            chosen = draft;
            least_worth = worth;
        }
    }
    if (chosen)
        cut_row(chosen, weakest_row(chosen));
    else if (last)
        buffer_truncate(&(chosen = last)->page.text, 0);
    return chosen && (chosen->is_cut = true);
}

static size_t measure(const struct page *like, const struct draft *drafts)
{
    AUTO(page_close) struct page trial = page_draft(like, NULL);
    put_drafts(&trial, drafts);
    return count_lines(&trial.text);
}

static void print_within(struct page *page, const struct analysis *analysis, size_t most_lines)
{
    struct wall_times wall = wall_times_measure(analysis);
    struct draft drafts[COUNT_OF(sections)];
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct draft *draft = &drafts[i];
        *draft = (struct draft){&sections[i], page_draft(page, &draft->rows), .cost_s = INFINITY};
        if (sections[i].print)
            sections[i].print(&draft->page, analysis);
        else
            draft->cost_s = fmax(0, sections[i].print_costed(&draft->page, analysis, &wall));
        draft->page.rows = NULL;
    }
    order_by_cost(drafts);
    while (measure(page, drafts) > most_lines && cut_once(drafts, fmax(analysis->job.wall_us, 1) / 1e6))
        continue;
    put_drafts(page, drafts);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        page_close(&drafts[i].page);
        vec_free(&drafts[i].rows);
    }
}

warning_list summary_warnings(const struct page *like, const struct analysis *analysis)
{
    warning_list warnings = {0};
    struct wall_times wall = wall_times_measure(analysis);
    AUTO(page_close) struct page draft = page_draft(like, NULL);
    draft.warnings = &warnings;
    for (const struct section *section = sections; section < sections + COUNT_OF(sections); section++) {
        if (section->print_costed)
            section->print_costed(&draft, analysis, &wall);
        else if (section->print != section_findings) // which take long, and are no warnings
            section->print(&draft, analysis);
    }
    return warnings;
}

void summary_print(struct page *page, const struct analysis *analysis)
{
    print_within(page, analysis, MOST_LINES - 2); // as after the run, which adds two lines
}

void summary_print_after_run(const struct profile *profile, const char *saved_path, FILE *out)
{
    AUTO(analysis_free) struct analysis *analysis = analysis_new(profile, &(struct selection){0});
    AUTO(page_close) struct page page = page_open(out);
    AUTO(page_close) struct page last = page_draft(&page, NULL);
    if (saved_path)
        page_say(&last, STYLE_PLAIN, "Saved in %s    Next: sonde html | annotate | diff | report --help",
                 saved_path);
    else
        page_say(&last, STYLE_ALARM, "The profile could not be saved.");
    page_end_line(&page);
    print_within(&page, analysis, MOST_LINES - 1 - MIN(count_lines(&last.text), MOST_LINES / 2));
    buffer_append(&page.text, last.text.bytes, last.text.size);
}
