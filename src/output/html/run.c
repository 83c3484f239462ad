// The data of the page for one run.
#include "analysis/figures.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/hosts.h"
#include "analysis/job/resources.h"
#include "analysis/mpi/balance.h"
#include "analysis/trust.h"
#include "core/alloc.h"
#include "output/html/charts.h"
#include "output/html/document.h"
#include "output/html/html.h"
#include "output/html/tables.h"
#include "output/html/tree.h"
#include "output/report/document.h"
#include "output/report/json.h"
#include "output/report/summary/sections.h"
#include "output/report/summary/summary.h"

enum { MOST_SOURCE_BYTES = 4 << 20 };

static void put_job(struct page *page, const struct analysis *analysis)
{
    static const struct table_spec *const tables[] = {&cpu_table, &memory_table, &samples_table,
                                                      &balance_table, &findings_table};
    document_put_job(page, analysis);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        document_put_table(page, analysis, tables[i]);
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
    buffer_format(&page->text, ",\"rank_count\":%u,\"host_count\":%u,\"is_folded\":%s",
                  analysis->job.rank_count, hosts->all.count,
                  analysis->profile->is_folded ? "true" : "false");
}

static void put_warnings(struct page *page, const struct analysis *analysis)
{
    AUTO(vec_free) warning_list warnings = summary_warnings(page, analysis);
    put_key(page, "warnings");
    buffer_text(&page->text, "[");
    VEC_EACH (warning, &warnings) {
        put_comma(page);
        buffer_format(&page->text,
                      "{\"is_alarm\":%s,\"text\":", warning->style == STYLE_ALARM ? "true" : "false");
        json_put_string(page, warning->text);
        buffer_text(&page->text, "}");
        free(warning->text);
    }
    buffer_text(&page->text, "]");
}

// The sentences with which the summary ends.
static void put_remarks(struct page *page, const struct analysis *analysis)
{
    AUTO(capture_close) struct capture remarks;
    capture_open(&remarks);
    section_counts(&remarks.page, analysis);
    section_gaps(&remarks.page, analysis);
    section_samples(&remarks.page, analysis);
    put_key(page, "remarks");
    json_put_string(page, capture_text(&remarks));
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

void html_write_run(FILE *out, const struct analysis *analysis)
{
    AUTO(bins_free) struct bins steps = bins_of_steps(analysis, MOST_STEPS);
    AUTO(document_close) struct document document;
    struct page *page = document_open(&document, "run");
    put_job(page, analysis);
    put_warnings(page, analysis);
    put_remarks(page, analysis);
    put_charts(page, &steps);
    put_matrix(page, &steps);
    AUTO(tree_free) struct tree tree = tree_of_run(&steps);
    put_tree(page, &document.texts, &tree);
    put_memory(page, &document.texts, analysis);
    put_sources(page, analysis);

    put_listed_tables(page, &document.texts, &steps, &tree);
    document_write(out, &document);
}
