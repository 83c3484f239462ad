// The data of the before-and-after page.
#include "output/report/difference.h"
#include "analysis/figures.h"
#include "output/html/document.h"
#include "output/html/html.h"
#include "output/html/tables.h"
#include "output/html/tree.h"
#include "output/report/json.h"

static void put_sides(struct page *page, const struct side sides[2], const char *const paths[2])
{
    put_key(page, "sides");
    for (int side = 0; side < 2; side++) {
        const struct analysis *run = sides[side].runs[0];
        AUTO(buffer_free) struct buffer command = {0};
        figure_append_job(&command, run->profile);
        buffer_format(&page->text, "%s{\"runs\":%zu,\"sample_us\":%.0f,\"path\":", side ? "," : "[",
                      sides[side].count, analysis_sample_us(run));
        json_put_string(page, paths[side]);
        put_key(page, "command");
        json_put_string(page, command.bytes);
        buffer_text(&page->text, side ? "}]" : "}");
    }
}

static void put_compared_tables(struct page *page, struct texts *texts, const struct comparison *comparison)
{
    static const enum change_field columns[] = {CHANGE_BEFORE, CHANGE_AFTER,   CHANGE_DIFFERENCE,
                                                CHANGE_BAR,    CHANGE_VERDICT, CHANGE_NAME,
                                                CHANGE_FILE,   CHANGE_SOURCE};
    put_key(page, "tables");
    buffer_text(&page->text, "[");
    VEC_EACH (topic, &comparison->topics) {
        const struct sheet *sheet = &topic->changes;
        if (!sheet->row_count)
            continue;
        const char *keys[COUNT_OF(columns) + 1] = {0};
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            keys[i] = sheet->fields[columns[i]].key;
        put_plain_table(page, texts, topic->spec->key, topic->spec->title, sheet, keys);
    }
    buffer_text(&page->text, "]");
}

void html_write_difference(FILE *out, const struct side sides[2], const struct comparison *comparison,
                           const char *const paths[2])
{
    AUTO(capture_close) struct capture text;
    capture_open(&text);
    AUTO(document_close) struct document document;
    struct page *page = document_open(&document, "difference");
    json_put_members(page, &comparison->outcome, 0);
    difference_print(&text.page, sides, comparison, &(struct difference_request){{paths[0], paths[1]}});
    put_key(page, "text");
    json_put_string(page, capture_text(&text));
    put_sides(page, sides, paths);
    AUTO(profile_free) struct profile *names = profile_new();
    AUTO(tree_free) struct tree tree = tree_of_sides(sides, names);
    put_tree(page, &document.texts, &tree);
    put_compared_tables(page, &document.texts, comparison);
    document_write(out, &document);
}
