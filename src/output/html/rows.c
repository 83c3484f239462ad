#include "output/html/rows.h"

#include "analysis/figures.h"
#include "base/hash.h"
#include "core/alloc.h"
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

static uint32_t number_cell(struct texts *texts, const struct sheet *sheet, size_t row, size_t field)
{
    const union cell *cell = sheet_value(sheet, row, field);
    if (sheet->fields[field].type != FIELD_STACK)
        return number_text(texts, cell->text);
    AUTO(buffer_free) struct buffer names = {0};
    figure_append_stack(&names, sheet->profile, cell->id, " ← ");
    return number_text(texts, names.bytes);
}

// A table shows three digits of a short time, and the others would be most of its bytes.
static void put_figure(struct page *page, const struct sheet *sheet, size_t row, size_t field)
{
    const union cell *cell = sheet_value(sheet, row, field);
    put_comma(page);
    if (sheet->fields[field].type == FIELD_DURATION && fabs(cell->number) < 100)
        buffer_format(&page->text, "%.3g", cell->number);
    else
        json_put_cell(page, sheet, row, field);
}

void put_rows(struct page *page, struct texts *texts, const char *key, const struct sheet *sheet)
{
    put_key(page, key);
    buffer_text(&page->text, "{\"fields\":[");
    for (const struct field *field = sheet->fields; field < sheet->fields + sheet->field_count; field++) {
        put_comma(page);
        buffer_format(&page->text, "{\"key\":\"%s\",\"is_text\":%s}", field->key,
                      is_text(field) ? "true" : "false");
    }
    buffer_text(&page->text, "],\"cells\":[");
    AUTO(alloc_free) uint32_t *above = alloc_zeroed(sheet->field_count + 1, sizeof *above);
    for (size_t row = 0; row < sheet->row_count; row++) {
        for (size_t field = 0; field < sheet->field_count; field++) {
            if (is_text(&sheet->fields[field]))
                put_change(page, &above[field], number_cell(texts, sheet, row, field));
            else
                put_figure(page, sheet, row, field);
        }
    }
    buffer_text(&page->text, "]}");
}

const char *type_name(enum field_type type)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "text",       [FIELD_FUNCTION] = "function", [FIELD_PATH] = "path",
        [FIELD_LONG_PATH] = "text",  [FIELD_PLACE] = "place",       [FIELD_COMMAND] = "command",
        [FIELD_STACK] = "stack",     [FIELD_FLAG] = "flag",         [FIELD_DEPTH] = "depth",
        [FIELD_INTEGER] = "integer", [FIELD_SECONDS] = "seconds",   [FIELD_BYTES] = "bytes",
        [FIELD_PERCENT] = "percent", [FIELD_COUNT] = "count",       [FIELD_DURATION] = "duration",
        [FIELD_RATIO] = "ratio",
    };
    return types[type];
}
