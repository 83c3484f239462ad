// The data of the page for one run.
#include "analysis/figures.h"
#include "analysis/findings/activity.h"
#include "analysis/findings/hosts.h"
#include "analysis/job/resources.h"
#include "analysis/place.h"
#include "core/alloc.h"
#include "output/html/charts.h"
#include "output/html/html.h"
#include "output/html/tables.h"
#include "output/html/tree.h"
#include "output/report/document.h"
#include "output/report/json.h"
#include "output/report/summary/sections.h"

enum { MOST_BINS = 200, MOST_SOURCE_BYTES = 4 << 20 };

static void put_job(struct page *page, const struct analysis *analysis)
{
    static const char *const parts[] = {"cpu_percent", "memory_bytes",      "samples", "balance",
                                        "findings",    "findings_withheld", "problems"};
    AUTO(sheet_free) struct sheet job = job_sheet(analysis);
    json_put_members(page, &job, 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        put_key(page, parts[i]);
        document_put_part(page, analysis, parts[i]);
    }
    AUTO(buffer_free) struct buffer command = {0};
    figure_append_job(&command, analysis->profile);
    put_key(page, "title");
    json_put_string(page, command.bytes);
    AUTO(text_free) char *fate = describe_fate(&analysis->job);
    put_key(page, "fate");
    json_put_string(page, fate);
    put_key(page, "chosen_ranks");
    json_put_string(page, analysis->selection.ranks);
    AUTO(hosts_free) struct hosts *hosts = hosts_measure(analysis, 1);
    buffer_format(&page->text, ",\"rank_count\":%u,\"host_count\":%u,\"was_cut_short\":%s,\"is_folded\":%s",
                  analysis->job.rank_count, hosts->all.count,
                  totals_was_cut_short(&analysis->job) ? "true" : "false",
                  analysis->profile->is_folded ? "true" : "false");
}

// The sentences with which the summary ends.
static void put_remarks(struct page *page, const struct analysis *analysis)
{
    AUTO(capture_close) struct capture remarks;
    capture_open(&remarks);
    section_starvation(&remarks.page, analysis);
    section_gaps(&remarks.page, analysis);
    section_samples(&remarks.page, analysis);
    put_key(page, "remarks");
    json_put_string(page, capture_text(&remarks));
}

static void put_samples(struct page *page, struct texts *texts, const struct bins *steps)
{
    const struct analysis *analysis = steps->analysis;
    struct tree tree = {analysis->profile, analysis->is_own_file};
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE]) {
        uint32_t bin = bin_of_thread_row(steps, sample->thread, sample->time_us);
        if (analysis_selects(analysis, sample) && sample->weight)
            VEC_PUSH(&tree.loads, ((struct load){bin, sample->stack, sample->state != STATE_RUNNING,
                                                 (double)sample->weight}));
    }
    put_tree(page, texts, &tree);
    vec_free(&tree.loads);
}

// The user's own source has the first claim to the room.
static void put_sources(struct page *page, const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(table_free)
    struct table seen = {.row_size = sizeof(struct source), .key_size = sizeof(struct source)};
    size_t room = MOST_SOURCE_BYTES, left_out = 0;
    put_key(page, "sources");
    buffer_text(&page->text, "[");
    for (int is_own = 1; is_own >= 0; is_own--) {
        TABLE_EACH (const struct source, source, &profile->tables[ROW_SOURCE]) {
            bool is_new = false;
            if (analysis->is_own_file[source->file] == is_own)
                table_upsert(&seen, source, &is_new);
            size_t size = profile_string_size(profile, source->text);
            left_out += is_new && size > room;
            if (!is_new || size > room)
                continue;
            room -= size;
            put_comma(page);
            buffer_format(&page->text, "{\"file\":%u,\"line\":%u,\"text\":", source->file,
                          source->first_line);
            json_put_string(page, profile_string(profile, source->text));
            buffer_text(&page->text, "}");
        }
    }
    buffer_format(&page->text, "],\"sources_left_out\":%zu", left_out);
}

// A region has no line of its own, so its name leads to the user's line that has most of the time inside it.
static void put_region_lines(struct page *page, struct texts *texts, const struct analysis *analysis)
{
    static const struct field fields[] = {
        {"name", FIELD_TEXT}, {"file", FIELD_PLACE}, {"line", FIELD_INTEGER}, {0}};
    struct region_vote {
        uint64_t name;
        struct line_vote vote;
    };
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table regions = TABLE_OF(struct region_vote, vote);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        for (uint32_t id = sample->region; id && analysis_selects(analysis, sample);
             id = profile_region(profile, id)->parent) {
            bool is_new;
            struct region_vote *region =
                table_upsert(&regions, &(uint64_t){profile_region(profile, id)->name}, &is_new);
            region->vote = is_new ? LINE_VOTE : region->vote;
            line_vote_add(&region->vote, analysis->stacks[sample->stack].own_frame,
                          (double)sample->weight / 1e6);
        }
    }
    AUTO(sheet_free) struct sheet sheet = sheet_new(profile, fields);
    TABLE_EACH (struct region_vote, region, &regions) {
        const struct frame *frame = profile_frame(profile, region->vote.frame);
        sheet_add(&sheet, (union cell[]){cell_string(profile, (uint32_t)region->name),
                                         cell_file(profile, frame->file), cell_nonzero(frame->line)});
        line_vote_free(&region->vote);
    }
    put_rows(page, texts, "region_lines", &sheet);
}

void html_write_run(FILE *out, const struct analysis *analysis)
{
    AUTO(bins_free) struct bins bins = bins_new(analysis, MOST_BINS);
    AUTO(bins_free) struct bins steps = bins_of_steps(analysis, MOST_BINS);
    AUTO(alloc_free) struct wall_split *splits = wall_splits_measure(&steps);
    struct charted charted = {&bins, &steps, splits};

    AUTO(capture_close) struct capture data;
    capture_open(&data);
    struct page *page = &data.page;
    AUTO(texts_close) struct texts texts;
    texts_open(&texts);
    buffer_text(&page->text, "{\"page\":\"run\",");
    put_job(page, analysis);
    put_remarks(page, analysis);
    put_timelines(page, &charted);
    put_heat_maps(page, &charted);
    put_matrix(page, &steps);
    put_samples(page, &texts, &steps);
    put_sources(page, analysis);
    put_region_lines(page, &texts, analysis);
    put_view_tables(page, &texts, &steps);
    put_texts(page, &texts);
    buffer_text(&page->text, "}");
    shell_write(out, &data);
}
