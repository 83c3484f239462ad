// The one shape in which figures leave the analysis. Text, CSV and JSON all render it.
#pragma once

#include "profile/profile.h"

#include <math.h>
#include <stdlib.h>

enum field_type {
    FIELD_TEXT,      // `text`
    FIELD_FUNCTION,  // `text`: a name that may lose its template arguments to fit a terminal
    FIELD_PATH,      // `text`
    FIELD_LONG_PATH, // `text`: its folders are shown too, as far as they fit
    FIELD_PLACE,     // `text`: a source file, whose line is the next field
    FIELD_COMMAND,   // `id` of a string of arguments
    FIELD_STACK,     // `id` of a stack
    FIELD_FLAG,      // `number`, as are all that follow
    FIELD_DEPTH,     // in a tree whose rows are in preorder; the next field is the row's name
    FIELD_INTEGER,
    FIELD_SECONDS,
    FIELD_BYTES,
    FIELD_PERCENT,
    FIELD_COUNT,    // an integer that may be long
    FIELD_DURATION, // seconds that may be a tiny fraction of one
    FIELD_RATIO,
};

// How a column's figure for any stretch of time follows from facts. See analysis/query/query.h.
enum role {
    ROLE_NAME, // says which row this is, or something that holds at all times
    ROLE_SUM,  // never below 0, nor above its `limit` if it has one
    ROLE_PEAK,
    ROLE_RATIO, // `dividend` over `divisor`, or with no divisor over the table's whole; a percentage is times
                // 100
    ROLE_SHARE, // `dividend` over its sum in all the rows that have the same text in `divisor`
    ROLE_SELF,  // the CPU time of the row's stacks
    ROLE_TOTAL, // the same with all that they call, where recursion counts once
    ROLE_OTHER, // the table works it out by itself, so the page has it only for the whole run
    ROLE_WHOLE_RUN, // a number that is not known for any stretch
};

struct field {
    const char *key; // in JSON and CSV; null ends a list of fields
    enum field_type type;
    const char *title; // in text; null if it is the key
    enum role role;
    uint16_t
        cell; // where it is in a row, as CELL gives it; 0 in a sheet whose rows are just its fields, in order
    uint16_t dividend, divisor, limit; // cells, which need not be fields
    bool is_sparse;                    // text leaves it blank where it is unknown, or 0 bytes
    bool is_for_page;                  // JSON and CSV leave it out
    bool marks_stale;                  // a flag: text marks the row's line as one that may have moved
    bool precedes_counters;            // all the fields after it are hardware counters
};

// A typed row is a struct. Each member that is shown is a double, a text or a union cell.
#define CELL(row, member) (offsetof(struct row, member) / sizeof(union cell) + 1)
#define COLUMN(row, member, ...)                        \
    {                                                   \
#member, __VA_ARGS__, .cell = CELL(row, member) \
    }
#define RATIO(row, above, below) .role = ROLE_RATIO, .dividend = CELL(row, above), .divisor = CELL(row, below)
#define OF_WHOLE(row, part) .role = ROLE_RATIO, .dividend = CELL(row, part)

// What is not known is a null text or a NaN.
union cell {
    double number;
    const char *text;
    uint32_t id;
};

struct sheet {
    const struct profile *profile; // which outlives the sheet
    const struct field *fields;
    size_t field_count, row_count;
    size_t row_cells;
    VEC(union cell) cells;
    VEC(char *) kept;
    const char *lack;   // why it has no rows for the stretch that was asked for; or null
    const char *caveat; // what the reader of a stretch must know; or null
    double vague_s;     // the longest time over which a figure was spread across an end of the stretch
};

// For a sheet of typed rows. The first is an array, unless the table has added columns to its struct.
#define SHEET_ROWS(type, sheet) ((struct type *)(sheet)->cells.items)
#define SHEET_EACH(type, row, sheet)                                            \
    for (const struct type *row = SHEET_ROWS(type, sheet);                      \
         row && (const union cell *)row < sheet_row(sheet, (sheet)->row_count); \
         row = (const void *)((const union cell *)row + (sheet)->row_cells))

struct sheet sheet_new(const struct profile *profile, const struct field *fields);
void sheet_free(struct sheet *sheet);

// An empty sheet of typed rows.
#define SHEET_OF(row, profile, fields) sheet_of_row(profile, fields, NULL, sizeof(struct row))

// A sheet that has one typed row, or with null none.
struct sheet sheet_of_row(const struct profile *profile, const struct field *fields, const void *row,
                          size_t size);

// A sheet with rows of its own, whose texts are still those of the original.
struct sheet sheet_copy_rows(const struct sheet *sheet);

// Appends a typed row, or else one cell for each field.
void sheet_add(struct sheet *sheet, const void *row);

// A cell of text from the heap, which the sheet now owns.
union cell sheet_keep(struct sheet *sheet, char *text);

// By one or two cells, largest first. The second may be 0. Rows that are equal in those go by `compare`, or
// if that is null keep their order.
void sheet_order(struct sheet *sheet, const uint16_t cells[2], int (*compare)(const void *, const void *));
#define SHEET_SORT(type, sheet, member) sheet_order(sheet, (const uint16_t[2]){CELL(type, member)}, NULL)

// Drops all but the `count` largest rows, which keep their order. Of equal rows the earlier stay.
void sheet_keep_largest(struct sheet *sheet, const char *key, size_t count);

// `stays` is by row. The first sets it for the `count` rows in which a cell is largest.
void sheet_mark_largest(const struct sheet *sheet, uint16_t cell, size_t count, bool *stays);
void sheet_keep_rows(struct sheet *sheet, const bool *stays);

static inline bool cell_is_blank(enum field_type type, double number)
{
    return isnan(number) || (type == FIELD_BYTES && number == 0);
}

// The index of a field, which must exist.
size_t sheet_field(const struct sheet *sheet, const char *key);

static inline const union cell *sheet_row(const struct sheet *sheet, size_t row)
{
    return sheet->cells.items + row * sheet->row_cells;
}

static inline uint16_t sheet_cell_of(const struct sheet *sheet, size_t field)
{
    return sheet->fields[field].cell ?: (uint16_t)(field + 1);
}

static inline const union cell *sheet_value(const struct sheet *sheet, size_t row, size_t field)
{
    return &sheet_row(sheet, row)[sheet_cell_of(sheet, field) - 1];
}

static inline union cell cell_number(double number)
{
    return (union cell){.number = number};
}

// For values of which zero means "not known".
static inline union cell cell_nonzero(double number)
{
    return cell_number(number != 0 ? number : NAN);
}

static inline union cell cell_seconds(double time_us)
{
    return cell_number(time_us / 1e6);
}

static inline union cell cell_percent(double part, double whole)
{
    return cell_number(whole > 0 ? 100 * part / whole : NAN);
}

static inline union cell cell_text(const char *text)
{
    return (union cell){.text = text};
}

static inline union cell cell_string(const struct profile *profile, uint32_t id)
{
    return cell_text(id ? profile_string(profile, id) : NULL);
}

static inline union cell cell_id(uint32_t id)
{
    return (union cell){.id = id};
}
