#include "output/report/text.h"

#include "analysis/figures.h"
#include "analysis/place.h"
#include "core/file.h"
#include "output/report/glyphs.h"

#include <string.h>

enum { GAP = 2, INDENT = 2, NARROWEST_TEXT = 12, NARROWEST_NAME = 24, MOST_INDENT = 24, MOST_FRAMES = 24 };

struct text_column {
    size_t cell; // its index in a row
    enum field_type type;
    const char *title;
    size_t width;
    size_t wanted_width;
    bool is_sparse;
};

struct printer {
    struct page *page;
    const struct sheet *sheet;
    struct text_column columns[LAYOUT_MAX_COLUMNS];
    size_t column_count;
    size_t indent;
    size_t stack_cell, stale_cell; // 0 if there is none
    struct buffer raw, cell;
};

static bool is_number(enum field_type type)
{
    return type >= FIELD_INTEGER;
}

static bool is_name(enum field_type type)
{
    return type == FIELD_FUNCTION || type == FIELD_DEPTH;
}

static struct figure format_number(enum field_type type, double value)
{
    switch (type) {
    case FIELD_SECONDS:
        return figure_fixed(value, 3);
    case FIELD_COUNT:
        return figure_count(value);
    case FIELD_DURATION:
        return figure_duration(value);
    case FIELD_RATIO:
        return figure_fixed(value, 2);
    case FIELD_BYTES:
        return figure_bytes(value);
    case FIELD_PERCENT:
        return figure_percent(value);
    default:
        return figure_fixed(value, 0);
    }
}

static bool is_stale(const struct printer *printer, const union cell *row)
{
    return printer->stale_cell && row[printer->stale_cell].number != 0;
}

static void format_raw(struct printer *printer, const struct text_column *column, const union cell *row)
{
    struct buffer *raw = &printer->raw;
    const union cell *cell = &row[column->cell];
    switch (column->type) {
    case FIELD_TEXT:
    case FIELD_FUNCTION:
    case FIELD_LONG_PATH:
        buffer_text(raw, cell->text ? cell->text : "");
        break;
    case FIELD_PATH:
        buffer_text(raw, cell->text ? path_name(cell->text) : "");
        break;
    case FIELD_PLACE:
        figure_append_place(raw, cell->text, cell[1].number);
        buffer_text(raw, is_stale(printer, row) ? "*" : "");
        break;
    case FIELD_COMMAND:
        figure_append_command(raw, printer->sheet->profile, cell->id);
        break;
    case FIELD_FLAG:
        buffer_text(raw, cell->number != 0 ? "yes" : "");
        break;
    case FIELD_DEPTH:
        if (cell->number > MOST_INDENT)
            buffer_format(raw, "(%.0f) ", cell->number);
        buffer_text(raw, cell[1].text);
        break;
    default:
        buffer_text(raw, column->is_sparse && cell_is_blank(column->type, cell->number)
                             ? ""
                             : format_number(column->type, cell->number).text);
    }
}

// Leaves the text in `printer->cell`, and returns how far it is indented.
static size_t format_cell(struct printer *printer, const struct text_column *column, const union cell *row)
{
    buffer_truncate(&printer->raw, 0);
    buffer_truncate(&printer->cell, 0);
    format_raw(printer, column, row);
    glyphs_append(&printer->cell, printer->raw.bytes);
    return column->type == FIELD_DEPTH ? (size_t)MIN(row[column->cell].number, MOST_INDENT) : 0;
}

static void add_column(struct printer *printer, const struct layout *layout, const char *key,
                       size_t row_count)
{
    size_t index = sheet_field(printer->sheet, key);
    const struct field *field = &printer->sheet->fields[index];
    size_t cell = sheet_cell_of(printer->sheet, index) - 1U;
    if (field->type == FIELD_STACK) {
        printer->stack_cell = cell;
        return;
    }
    struct text_column column = {cell, field->type, field->title ? field->title : key,
                                 .is_sparse = field->is_sparse};
    for (size_t row = 0; row < row_count; row++) {
        size_t width = format_cell(printer, &column, sheet_row(printer->sheet, row));
        width += glyphs_width(printer->cell.bytes);
        column.width = MAX(column.width, width);
    }
    if (!column.width)
        return;
    if (layout->heading && !printer->column_count)
        column.title = layout->heading;
    column.width = MAX(column.width, layout->is_bare ? 0 : strlen(column.title));
    column.wanted_width = MIN(column.width, printer->page->width);
    printer->columns[printer->column_count++] = column;
}

// Free text, such as a source line, is worth more room than a name.
static size_t crowding(const struct text_column *column)
{
    return column->width * (column->type == FIELD_TEXT ? 2 : 3);
}

static bool can_narrow(const struct printer *printer, const struct text_column *column)
{
    size_t narrowest_name = MIN(NARROWEST_NAME, printer->page->width / 3);
    return !is_number(column->type) && column->width > NARROWEST_TEXT &&
           ((!is_name(column->type) && column->type != FIELD_LONG_PATH) || column->width > narrowest_name);
}

// Narrows the widest text until the table fits, and then drops columns from the right.
static void fit_columns(struct printer *printer)
{
    for (size_t i = 0; i < printer->column_count; i++)
        printer->columns[i].width = printer->columns[i].wanted_width;

    for (;;) {
        size_t width = printer->indent;
        struct text_column *widest = NULL;
        for (size_t i = 0; i < printer->column_count; i++) {
            struct text_column *column = &printer->columns[i];
            width += column->width + (i ? GAP : 0);
            if (can_narrow(printer, column) && (!widest || crowding(column) >= crowding(widest)))
                widest = column;
        }
        if (width <= printer->page->width)
            return;
        if (widest)
            widest->width--;
        else
            printer->column_count--;
    }
}

// A name that loses its template arguments is often much narrower than its column.
static void tighten_names(struct printer *printer, size_t row_count)
{
    for (size_t i = 0; i < printer->column_count; i++) {
        struct text_column *column = &printer->columns[i];
        if (column->type != FIELD_FUNCTION || column->width == column->wanted_width)
            continue;
        column->wanted_width = strlen(column->title);
        for (size_t row = 0; row < row_count; row++) {
            format_cell(printer, column, sheet_row(printer->sheet, row));
            glyphs_fit(&printer->cell, column->width, CUT_NAME);
            column->wanted_width = MAX(column->wanted_width, glyphs_width(printer->cell.bytes));
        }
    }
}

static void put_cell(struct printer *printer, const struct text_column *column, size_t width,
                     enum style style)
{
    glyphs_fit(&printer->cell, width,
               is_name(column->type)                                            ? CUT_NAME
               : column->type == FIELD_PLACE || column->type == FIELD_LONG_PATH ? CUT_START
                                                                                : CUT_END);
    size_t padding = width - glyphs_width(printer->cell.bytes);
    page_pad(printer->page, is_number(column->type) ? padding : 0);
    page_put(printer->page, style, printer->cell.bytes);
    page_pad(printer->page, GAP + (is_number(column->type) ? 0 : padding));
}

static void print_titles(struct printer *printer, bool has_heading)
{
    for (size_t i = 0; i < printer->column_count; i++) {
        const struct text_column *column = &printer->columns[i];
        buffer_truncate(&printer->cell, 0);
        buffer_text(&printer->cell, column->title);
        put_cell(printer, column, column->width + (i ? 0 : printer->indent),
                 has_heading && !i ? STYLE_HEADING : STYLE_FAINT);
    }
    page_end_line(printer->page);
}

static void print_stack(struct printer *printer, uint32_t stack)
{
    const struct profile *profile = printer->sheet->profile;
    for (int depth = 0; stack && depth <= MOST_FRAMES;
         depth++, stack = profile_stack(profile, stack)->parent) {
        const struct frame *frame = stack_tip(profile, stack);
        buffer_truncate(&printer->raw, 0);
        buffer_truncate(&printer->cell, 0);
        buffer_format(&printer->raw, "%s  ", function_name(profile, frame->function));
        const char *module = cell_module(profile, profile_function(profile, frame->function)->module).text;
        figure_append_place(&printer->raw, frame->file ? cell_file(profile, frame->file).text : module,
                            frame->line);
        glyphs_append(&printer->cell, depth < MOST_FRAMES ? printer->raw.bytes : "…");
        glyphs_fit(&printer->cell, printer->page->width - 3 * (size_t)INDENT, CUT_NAME);
        page_pad(printer->page, 3 * (size_t)INDENT);
        page_put(printer->page, STYLE_FAINT, printer->cell.bytes);
        page_end_line(printer->page);
    }
}

static void print_row(struct printer *printer, const union cell *row)
{
    page_pad(printer->page, printer->indent);
    for (size_t i = 0; i < printer->column_count; i++) {
        const struct text_column *column = &printer->columns[i];
        size_t indent = format_cell(printer, column, row);
        size_t name_width = MIN(glyphs_width(printer->cell.bytes), NARROWEST_TEXT);
        indent = MIN(indent, column->width - MIN(column->width, name_width));
        page_pad(printer->page, indent);
        put_cell(printer, column, column->width - indent, STYLE_PLAIN);
    }
    page_end_line(printer->page);
    if (printer->stack_cell)
        print_stack(printer, row[printer->stack_cell].id);
}

void text_print_sheet(struct page *page, const struct sheet *sheet, const struct layout *layout,
                      size_t row_count)
{
    struct printer printer = {page, sheet, .indent = layout->heading || layout->is_bare ? INDENT : 0};
    row_count = MIN(row_count, sheet->row_count);
    for (size_t field = 0; field < sheet->field_count; field++)
        if (sheet->fields[field].marks_stale)
            printer.stale_cell = sheet_cell_of(sheet, field) - 1U;
    for (size_t i = 0; i < LAYOUT_MAX_COLUMNS && layout->keys[i]; i++)
        add_column(&printer, layout, layout->keys[i], row_count);
    fit_columns(&printer);
    tighten_names(&printer, row_count);
    fit_columns(&printer);

    if (!layout->is_bare)
        print_titles(&printer, layout->heading != NULL);
    bool has_stale = false;
    for (size_t row = 0; row < row_count; row++) {
        size_t start = page->text.size;
        print_row(&printer, sheet_row(sheet, row));
        page_mark_row(page, start, row);
        has_stale |= is_stale(&printer, sheet_row(sheet, row));
    }
    if (has_stale)
        page_say(page, STYLE_ALARM, "  * This source is newer than its binary, so the line may have moved.");
    buffer_free(&printer.raw);
    buffer_free(&printer.cell);
}
