// The data of the page of a set of runs.
#include "output/report/set.h"
#include "output/html/document.h"
#include "output/html/html.h"
#include "output/html/tables.h"
#include "output/report/json.h"

static void put_tables(struct page *page, struct texts *texts, const struct set *set)
{
    static const char *const run_keys[] = {"task",       "host",       "wall_s", "cpu_s", "busy_cores",
                                           "peak_bytes", "read_bytes", "reason", "file",  "profile",
                                           "command",    "exit_code",  NULL};
    static const char *const sum_keys[] = {"percent", "time_s", "runs", "name", "file", "source", NULL};
    put_key(page, "tables");
    buffer_text(&page->text, "[");
    put_plain_table(page, texts, "runs", "Runs", &set->runs, run_keys);
    VEC_EACH (table, &set->sums.tables)
        if (table->sheet.row_count > table->spec->diff.is_coarse)
            put_plain_table(page, texts, table->spec->key, table->spec->diff.title, &table->sheet, sum_keys);
    buffer_text(&page->text, "]");
}

void html_write_set(FILE *out, const struct set *set)
{
    AUTO(capture_close) struct capture text;
    capture_open(&text);
    AUTO(document_close) struct document document;
    struct page *page = document_open(&document, "set");
    json_put_members(page, &set->overview, 0);
    set_print_verdict(&text.page, set);
    put_key(page, "text");
    json_put_string(page, capture_text(&text));
    put_tables(page, &document.texts, set);
    document_write(out, &document);
}
