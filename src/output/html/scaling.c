// The data of a scaling study's page.
#include "output/html/document.h"
#include "output/html/html.h"
#include "output/html/tables.h"
#include "output/report/json.h"

static void put_sheet(struct page *page, const char *key, const struct sheet *sheet)
{
    put_key(page, key);
    json_put_rows(page, sheet);
}

void html_write_study(FILE *out, const struct study *study)
{
    AUTO(document_close) struct document document;
    struct page *page = document_open(&document, "study");
    buffer_format(&page->text, "\"least_percent\":%.0f,", study->request.efficiency_percent);
    json_put_members(page, &study->outcome, 0);
    put_sheet(page, "warnings", &study->warnings);
    put_sheet(page, "points", &study->points);
    put_sheet(page, "predictions", &study->predictions);
    put_key(page, "tables");
    buffer_text(&page->text, "[");
    put_plain_table(page, &document.texts, "lines", "Lines", &study->lines,
                    (const char *[]){"lost_s", "lost_percent", "cause", "file", "function", "source", NULL});
    put_plain_table(page, &document.texts, "functions", "Functions", &study->functions,
                    (const char *[]){"lost_s", "lost_percent", "cause", "function", "file", NULL});
    put_plain_table(page, &document.texts, "counts", "Counts", &study->points,
                    (const char *[]){"cores", "ranks", "threads", "runs", "wall_s", "wall_error_s", "speedup",
                                     "efficiency_percent", "core_s", "lost_s", NULL});
    buffer_text(&page->text, "]");
    document_write(out, &document);
}
