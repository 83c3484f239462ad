#include "output/html/rows.h"

#include "analysis/figures.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "output/report/glyphs.h"
#include "output/report/json.h"

#include <string.h>

void texts_open(struct texts *texts)
{
    texts->hashes = SET_OF(uint64_t);
    capture_open(&texts->items);
    buffer_text(&texts->items.page.text, "[");
}

void texts_close(struct texts *texts)
{
    table_free(&texts->hashes);
    capture_close(&texts->items);
}

void put_texts(struct page *page, struct texts *texts)
{
    put_key(page, "texts");
    buffer_format(&page->text, "%s]", capture_text(&texts->items));
}

static uint32_t number_text(struct texts *texts, const char *text)
{
    bool is_new;
    uint64_t hash = text ? hash_mix(1, hash_bytes(text, strlen(text))) : 0;
    uint32_t number = table_index(&texts->hashes, table_upsert(&texts->hashes, &hash, &is_new));
    if (is_new) {
        put_comma(&texts->items.page);
        json_put_string(&texts->items.page, text);
    }
    return number;
}

static bool is_text(const struct field *field)
{
    return field->type < FIELD_COMMAND || field->type == FIELD_STACK;
}

// Among thousands of names of C++, the longest would be a sixth of the page. They are cut as on a terminal.
static uint32_t number_cell(struct texts *texts, const struct sheet *sheet, size_t row, size_t field)
{
    enum { MOST_NAME_COLUMNS = 140, MOST_WHOLE_NAMES = 5000 };
    const union cell *cell = sheet_value(sheet, row, field);
    enum field_type type = sheet->fields[field].type;
    AUTO(buffer_free) struct buffer names = {0};
    if (type == FIELD_STACK) {
        figure_append_stack(&names, sheet->profile, cell->id, " ← ");
    } else if (type == FIELD_FUNCTION && sheet->row_count > MOST_WHOLE_NAMES && cell->text &&
               strlen(cell->text) > MOST_NAME_COLUMNS) {
        glyphs_append(&names, cell->text);
        glyphs_fit(&names, MOST_NAME_COLUMNS, CUT_NAME);
    }
    return number_text(texts, names.bytes ?: cell->text);
}

// With the digits that a table shows, so that it is rounded only once. The others would be most of its bytes.
static void put_figure(struct page *page, const struct sheet *sheet, size_t row, size_t field)
{
    static const int decimals[FIELD_RATIO + 1] = {
        [FIELD_SECONDS] = 3, [FIELD_PERCENT] = 1, [FIELD_RATIO] = 2};
    enum field_type type = sheet->fields[field].type;
    double value = sheet_value(sheet, row, field)->number;
    put_comma(page);
    if (type == FIELD_DURATION && fabs(value) < 100)
        buffer_format(&page->text, "%.3g", value);
    else if (decimals[type] && isfinite(value) && value != 0)
        buffer_format(&page->text, "%.*f", decimals[type], value);
    else
        json_put_cell(page, sheet, row, field);
}

void put_rows(struct page *page, struct texts *texts, const char *key, const struct sheet *sheet)
{
    put_key(page, key);
    buffer_text(&page->text, "[");
    for (size_t field = 0; field < sheet->field_count; field++) {
        bool has_texts = is_text(&sheet->fields[field]);
        put_comma(page);
        buffer_format(&page->text, "{\"key\":\"%s\",\"is_text\":%s,\"cells\":[", sheet->fields[field].key,
                      has_texts ? "true" : "false");
        uint32_t above = 0;
        for (size_t row = 0; row < sheet->row_count; row++) {
            if (has_texts)
                put_change(page, &above, number_cell(texts, sheet, row, field));
            else
                put_figure(page, sheet, row, field);
        }
        buffer_text(&page->text, "]}");
    }
    buffer_text(&page->text, "]");
}

const char *type_name(enum field_type type)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "text",           [FIELD_FUNCTION] = "function", [FIELD_PATH] = "path",
        [FIELD_LONG_PATH] = "long-path", [FIELD_PLACE] = "place",       [FIELD_COMMAND] = "command",
        [FIELD_STACK] = "stack",         [FIELD_FLAG] = "flag",         [FIELD_DEPTH] = "depth",
        [FIELD_INTEGER] = "integer",     [FIELD_SECONDS] = "seconds",   [FIELD_BYTES] = "bytes",
        [FIELD_PERCENT] = "percent",     [FIELD_COUNT] = "count",       [FIELD_DURATION] = "duration",
        [FIELD_RATIO] = "ratio",
    };
    return types[type];
}
