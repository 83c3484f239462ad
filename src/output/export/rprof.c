// What R's Rprof writes with line profiling on: a line for each sample, its innermost call first.
#include "analysis/place.h"
#include "output/export/export.h"
#include "output/export/words.h"

// The format has no weights, so a long job gets a longer interval in place of more lines.
enum { MOST_SAMPLES = 1000000 };

void export_rprof(struct page *page, const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint64_t interval_us = MAX(analysis->job.first_rank->period_us,
                               (uint64_t)fmin(analysis->sampled_us / MOST_SAMPLES, 0x1p62) + 1);
    buffer_format(&page->text, "line profiling: sample.interval=%ju\n", (uintmax_t)interval_us);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FILE); id++) {
        buffer_format(&page->text, "#File %u: ", id);
        append_without(&page->text, profile_string(profile, profile_file(profile, id)->path), "", 0);
        page_end_line(page);
    }

    // R splits a line at every space, quoted or not, and takes any word with a hash for a line.
    AUTO(phrases_free) struct phrases frames = {0};
    TABLE_EACH (const struct frame, frame, &profile->tables[ROW_FRAME]) {
        if (frame->file && frame->line)
            buffer_format(&frames.text, "%u#%u ", frame->file, frame->line);
        buffer_text(&frames.text, "\"");
        append_without(&frames.text, function_name(profile, frame->function), " \"#", '_');
        buffer_text(&frames.text, "\" ");
        phrases_end(&frames);
    }

    // What is left of an interval goes to the next stack, which is a near relative.
    uint64_t owed_us = interval_us / 2;
    for (uint32_t at = 0; at < analysis->stacks[0].size; at++)
        for (owed_us += analysis->stacks[analysis->preorder[at]].self_us; owed_us >= interval_us;
             owed_us -= interval_us) {
            append_stack(&page->text, profile, &frames, analysis->preorder[at], false);
            buffer_text(&page->text, "\n");
            page_flush_if_full(page);
        }
}
