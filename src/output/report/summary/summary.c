#include "output/report/summary/summary.h"

#include "analysis/figures.h"
#include "output/report/summary/sections.h"

static const struct section {
    void (*print)(struct page *page, const struct analysis *analysis);
    bool starts_paragraph;
} sections[] = {
    {section_title},
    {section_stretch},
    {section_resources},
    {section_scripts},
    {section_gpus},
    {section_functions, true},
    {section_own_lines, true},
    {section_events, true},
    {section_regions, true},
    {section_counters, true},
    {section_mpi, true},
    {section_gpu_work, true},
    {section_waits, true},
    {section_places, true},
    {section_rank_places, true},
    {section_findings, true},
    {section_starvation, true},
    {section_counts},
    {section_gaps},
    {section_problems},
    {section_samples},
};

void section_say_more(struct page *page, size_t count, size_t shown, const char *option)
{
    if (count > shown)
        page_say(page, STYLE_FAINT, "  and %s more: sonde report --%s",
                 figure_count((double)(count - shown)).text, option);
}

void summary_print(struct page *page, const struct analysis *analysis)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct buffer *text = &page->text;
        if (sections[i].starts_paragraph && (text->size < 2 || text->bytes[text->size - 2] != '\n'))
            page_end_line(page);
        sections[i].print(page, analysis);
    }
}

void summary_print_after_run(const struct profile *profile, const char *saved_path, FILE *out)
{
    AUTO(analysis_free) struct analysis *analysis = analysis_new(profile, &(struct selection){0});
    AUTO(page_close) struct page page = page_open(out);
    page_end_line(&page);
    summary_print(&page, analysis);
    if (saved_path)
        page_say(&page, STYLE_PLAIN, "Saved in %s    Next: sonde html | annotate | diff | report --help",
                 saved_path);
    else
        page_say(&page, STYLE_ALARM, "The profile could not be saved.");
}
