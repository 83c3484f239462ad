#include "analysis/code/hotspots.h"
#include "analysis/fixture.h"
#include "output/report/document.h"
#include "output/report/glyphs.h"
#include "output/report/summary/summary.h"
#include "output/report/views.h"
#include "profile/schema.h"

#include <stdio.h>

// With no view, the summary or the whole document.
static char *render(const struct profile *profile, const struct listed_view *view, enum format format,
                    size_t width)
{
    ANALYSE(analysis, profile, 0);
    char *text = NULL;
    size_t size = 0;
    struct page page = {open_memstream(&text, &size), .width = width, .wraps = true};
    const char *value = view && view->view->value_name ? "a" : NULL;
    struct error *err =
        view ? view_print(&page, analysis, &(struct view_request){view->view, view->table, value, format})
             : NULL;
    error_free(&err);
    if (!view)
        (format == FORMAT_JSON ? document_print : summary_print)(&page, analysis);
    page_close(&page);
    (void)fclose(page.out);
    return text;
}

static void assert_says(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in:\n%s", part, text);
}

TEST(the_summary_tells_the_story)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t thread = add_thread(profile, 100, 0);
    add_time(profile, thread, STATE_RUNNING, 1, "main:3 memcpy");
    add_time(profile, thread, STATE_PIPE, 2, "main:4 read");
    ADD(profile, ROW_SOURCE, source, 1, 3, profile_intern(profile, "copy();\nreceive();\n"));
    ((struct file *)table_row(&profile->tables[ROW_FILE], 1))->flags = FILE_NEWER;
    ADD(profile, ROW_PROCESS_USE, process_use, .cpu_us = SECOND_US, .process = 1,
        .unsampled = UNSAMPLED_STATIC);
    ADD(profile, ROW_POSITION, position, .thread = thread, .stack = add_stack(profile, "main:3 memcpy"));
    ADD(profile, ROW_READING, reading, 4 * SECOND_US, 4 * SECOND_US, 2 * SECOND_US, .rank = 1);
    ADD(profile, ROW_END, end, 4 * SECOND_US, 2 * SECOND_US, .rank = 1, .ending = ENDING_SIGNAL, .code = 11);

    static const char *const parts[] = {
        "./app 'two words'",
        "killed by SIGSEGV",
        "0.5 of 4 cores busy",
        "libc.so.6, from app.c:3",
        "[not sampled]",
        "50.0%  app.c:3*  copy();",
        "app.c:4*  receive();",
        "Last seen",
        "newer than its binary",
        "statically linked",
        "250 samples (±6 points) cover 50%",
    };
    AUTO(text_free) char *summary = render(profile, NULL, FORMAT_TEXT, 120);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_says(summary, parts[i]);
}

TEST(names_stay_text_in_csv_and_json)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    add_time(profile, 0, STATE_RUNNING, 0.25, "=1+\"2\",;@x\n\xff\xf0\x9f\x98\x80");
    AUTO(text_free)
    char *csv =
        render(profile, &(struct listed_view){functions_table.views, &functions_table}, FORMAT_CSV, 80);
    assert_says(
        csv, "\n\"'=1+\"\"2\"\",;'@x\ufffd\ufffd\xf0\x9f\x98\x80\",\"/lib/libc.so.6\",,,,0.25,0.25,100,100,");
    AUTO(text_free)
    char *json =
        render(profile, &(struct listed_view){functions_table.views, &functions_table}, FORMAT_JSON, 80);
    assert_says(json, "{\"name\": \"=1+\\\"2\\\",;@x\\u000a\\ufffd\\ud83d\\ude00\", ");
}

// Ids are valid, as the reader makes sure; every other value is anything.
static struct profile *random_profile(uint64_t *seed)
{
    static const char *const texts[] = {"a", "/home/\033]0;x\a.c", "計算<T<int>>\n\xff\xc2\x9b",
                                        "=a b\tc\r\n",
                                        "/lib/a/very/long/path/that/is/wider/than/a/narrow/terminal<<>>>"};
    struct profile *profile = profile_new();
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        profile_intern(profile, texts[i]);
    for (int kind = ROW_STRING + 1; kind < ROW_KINDS; kind++) {
        const struct schema *schema = &schemas[kind];
        for (uint64_t count = random_next(seed) % 12; count; count--) {
            uint64_t row[SCHEMA_MAX_ROW_BYTES / sizeof(uint64_t)] = {0};
            for (const struct column *column = schema->columns;
                 column < schema->columns + schema->column_count; column++) {
                const uint64_t bounds[] = {1, 4, 16, 2000000, UINT64_MAX};
                uint64_t bound = column->refers_to ? profile_count(profile, column->refers_to)
                                                   : bounds[random_next(seed) % COUNT_OF(bounds)];
                column_set(column, row, random_next(seed) % bound);
            }
            if (schema->is_definition)
                profile_define(profile, kind, row);
            else
                profile_add(profile, kind, row);
        }
    }
    return profile;
}

static void assert_safe(const struct profile *profile, const struct listed_view *view, enum format format,
                        size_t width)
{
    AUTO(text_free) char *text = render(profile, view, format, width);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        AUTO(buffer_free) struct buffer safe = {0};
        glyphs_append(&safe, line);
        assert_string_equal(safe.bytes, line);
        if (strstr(line, "nan") || strstr(line, " inf ") ||
            (format == FORMAT_TEXT && glyphs_width(line) > width))
            fail_msg("at width %zu: %s", width, line);
    }
}

TEST(any_profile_renders_safely_and_fits)
{
    uint64_t seed = 0;
    for (int round = 0; round < 300; round++) {
        AUTO(profile_free) struct profile *profile = random_profile(&seed);
        size_t width = 30 + random_next(&seed) % 70;
        for (enum format format = FORMAT_TEXT; format <= FORMAT_CSV; format++) {
            assert_safe(profile, NULL, format == FORMAT_CSV ? FORMAT_TEXT : format, width);
            for (const struct listed_view *view = views_list(); view->view; view++)
                assert_safe(profile, view, format, width);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_tells_the_story),
        cmocka_unit_test(names_stay_text_in_csv_and_json),
        cmocka_unit_test(any_profile_renders_safely_and_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
