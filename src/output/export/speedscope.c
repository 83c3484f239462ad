// speedscope's JSON: a frame for each function, and a profile of CPU time for each thread.
#include "analysis/figures.h"
#include "analysis/place.h"
#include "analysis/tracks.h"
#include "output/export/export.h"
#include "output/export/words.h"
#include "output/report/json.h"

static void put_frames(struct page *page, const struct profile *profile)
{
    for (uint32_t id = 0; id < profile_count(profile, ROW_FUNCTION); id++) {
        const struct function *function = profile_function(profile, id);
        const char *file = function->file ? cell_file(profile, function->file).text
                                          : cell_module(profile, function->module).text;
        buffer_text(&page->text, id ? ",{\"name\":" : "{\"name\":");
        json_put_string(page, function_name(profile, id));
        if (file) {
            buffer_text(&page->text, ",\"file\":");
            json_put_string(page, file);
        }
        if (function->line)
            buffer_format(&page->text, ",\"line\":%u", function->line);
        buffer_text(&page->text, "}");
        page_end_line(page);
    }
}

// Turns the comma after the last item into the end of the list.
static void end_list(struct buffer *out)
{
    out->bytes[out->size - 1] = ']';
}

// Returns the first stint of the next thread.
static const struct stint *put_thread(struct page *page, const struct analysis *analysis,
                                      const struct phrases *frames, const struct stint *stint,
                                      const struct stint *end)
{
    uint32_t thread = stint->thread;
    AUTO(buffer_free) struct buffer title = {0}, weights = {0};
    append_thread_title(&title, analysis, thread);
    buffer_text(&page->text, "{\"type\":\"sampled\",\"unit\":\"microseconds\",\"name\":");
    json_put_string(page, title.bytes);
    buffer_format(&page->text, ",\"startValue\":0,\"endValue\":%ju,\"samples\":[",
                  (uintmax_t)analysis->threads[thread].sampled_us);
    for (; stint < end && stint->thread == thread; stint++) {
        if (stint->state != STATE_RUNNING)
            continue;
        page_end_line(page);
        buffer_text(&page->text, "[");
        append_stack(&page->text, analysis->profile, frames, stint->stack, true);
        end_list(&page->text);
        buffer_text(&page->text, ",");
        append_number(&weights, stint->length_us);
        buffer_text(&weights, ",");
    }
    end_list(&page->text);
    buffer_text(&page->text, ",\"weights\":[");
    buffer_append(&page->text, weights.bytes, weights.size);
    end_list(&page->text);
    buffer_text(&page->text, "}");
    return stint;
}

void export_speedscope(struct page *page, const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(buffer_free) struct buffer command = {0};
    figure_append_job(&command, profile);
    buffer_text(&page->text, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                             "\"exporter\":\"sonde@" SONDE_VERSION "\",\"name\":");
    json_put_string(page, command.bytes);
    buffer_text(&page->text, ",\"shared\":{\"frames\":[");
    put_frames(page, profile);
    buffer_text(&page->text, "]},\"profiles\":[");

    AUTO(phrases_free) struct phrases frames = {0};
    TABLE_EACH (const struct frame, frame, &profile->tables[ROW_FRAME]) {
        append_number(&frames.text, frame->function);
        buffer_text(&frames.text, ",");
        phrases_end(&frames);
    }
    AUTO(vec_free) stint_list stints = stints_lay_out(analysis);
    size_t count = 0, busiest = 0;
    uint64_t most_us = 0;
    for (const struct stint *stint = stints.items; stint && stint < stints.items + stints.count;) {
        uint64_t sampled_us = analysis->threads[stint->thread].sampled_us;
        if (stint->state != STATE_RUNNING) {
            stint++;
            continue;
        }
        busiest = sampled_us > most_us ? count : busiest;
        most_us = MAX(most_us, sampled_us);
        buffer_text(&page->text, count++ ? "," : "");
        stint = put_thread(page, analysis, &frames, stint, stints.items + stints.count);
    }
    buffer_format(&page->text, "],\"activeProfileIndex\":%zu}\n", busiest);
}
