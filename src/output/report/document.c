#include "output/report/document.h"

#include "analysis/findings/findings.h"
#include "analysis/job/resources.h"
#include "analysis/regions/counters.h"
#include "analysis/tables.h"
#include "output/report/json.h"

// Those in the object of `outer`, or with null those at the top.
static void put_tables(struct page *page, const struct analysis *analysis, const struct table_spec *outer)
{
    TABLES_EACH (table)
        if (table->key && table->within == outer)
            document_put_table(page, analysis, table);
}

void document_put_table(struct page *page, const struct analysis *analysis, const struct table_spec *table)
{
    AUTO(sheet_free) struct sheet sheet = query_run(analysis, table);
    buffer_format(&page->text, ",\n\"%s\": ", table->key);
    if (sheet.lack) {
        buffer_text(&page->text, "null");
    } else if (table->is_single) {
        buffer_text(&page->text, "{");
        json_put_members(page, &sheet, 0);
        put_tables(page, analysis, table);
        buffer_text(&page->text, "}");
    } else if (table->has_counters) {
        json_put_nested_rows(page, &sheet, "counters", counter_sheet_first(&sheet));
    } else {
        json_put_rows(page, &sheet);
    }
}

void document_put_job(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet job = query_run(analysis, &job_table);
    json_put_members(page, &job, 0);
    buffer_text(&page->text, ",\n\"findings_withheld\": ");
    json_put_string(page, findings_withheld(analysis));
    buffer_text(&page->text, ",\n\"problems\": [");
    for (size_t i = 0; i < analysis->profile->problems.count; i++) {
        buffer_text(&page->text, i ? ", " : "");
        json_put_string(page, analysis->profile->problems.items[i]);
    }
    buffer_text(&page->text, "]");
}

void document_print(struct page *page, const struct analysis *analysis)
{
    buffer_format(&page->text, "{\"schema\": %d, ", SCHEMA_VERSION);
    document_put_job(page, analysis);
    put_tables(page, analysis, NULL);
    buffer_text(&page->text, "}\n");
}
