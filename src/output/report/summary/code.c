// The functions in which the CPU time went, in the summary.
#include "analysis/code/hotspots.h"
#include "analysis/figures.h"
#include "analysis/trust.h"
#include "core/alloc.h"
#include "core/file.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

#include <string.h>

enum { MOST_FUNCTIONS = 6, LEAST_PERCENT = 1, NOTABLE_UNEXPLAINED_PERCENT = 3 };

static size_t count_notable(const struct sheet *sheet, size_t most)
{
    size_t count = 0;
    while (count < MIN(most, sheet->row_count) &&
           SHEET_ROWS(hotspot, sheet)[count].self_percent >= (count ? LEAST_PERCENT : 1e-9))
        count++;
    return count;
}

static bool has_namesake_in_other_module(const struct sheet *functions, const struct hotspot *row)
{
    const struct hotspot *rows = SHEET_ROWS(hotspot, functions);
    for (size_t i = 0; i < MIN(functions->row_count, MOST_FUNCTIONS); i++)
        if (strcmp(rows[i].place.function ?: "", row->place.function ?: "") == 0 &&
            strcmp(rows[i].module ?: "", row->module ?: "") != 0)
            return true;
    return false;
}

// For the user's function, where it is. For another, its library and the user's line that leads to it.
static char *describe_origin(const struct sheet *functions, const struct hotspot *row)
{
    const struct profile *profile = functions->profile;
    const struct place *place = &row->place;
    struct buffer text = {0};
    if (place->file && row->own != 0) {
        if (row->module && has_namesake_in_other_module(functions, row))
            buffer_format(&text, "%s, ", path_name(row->module));
        figure_append_place(&text, place->file, place->line);
        return text.bytes;
    }
    if (function_is_script(profile_function(profile, (uint32_t)row->key)))
        buffer_text(&text, place->file ? path_name(place->file) : "");
    else if (row->module && !strstr(place->function, path_name(row->module)))
        buffer_text(&text, path_name(row->module));
    if (row->own_s > row->self_s / 2) {
        buffer_text(&text, text.size ? ", from " : "from ");
        figure_append_place(&text, row->own_file, row->own_line);
    }
    return text.bytes;
}

static const struct field shown_fields[] = {
    {"name", FIELD_FUNCTION},    {"self", FIELD_PERCENT}, {"seconds", FIELD_SECONDS},
    {"origin", FIELD_PLACE, ""}, {"line", FIELD_INTEGER}, {0},
};

double section_functions(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    AUTO(sheet_free) struct sheet functions = query_run(analysis, &functions_table);
    struct sampling samples = sampling_measure(analysis);
    AUTO(sheet_free) struct sheet shown = sheet_new(analysis->profile, shown_fields);
    size_t count = count_notable(&functions, MOST_FUNCTIONS);
    if (!count)
        return 0;
    for (const struct hotspot *row = SHEET_ROWS(hotspot, &functions); count--; row++)
        sheet_add(&shown,
                  (union cell[]){cell_text(row->place.function), cell_number(row->self_percent),
                                 cell_number(row->self_s),
                                 sheet_keep(&shown, describe_origin(&functions, row)), cell_number(NAN)});
    if (samples.unexplained_percent >= NOTABLE_UNEXPLAINED_PERCENT)
        sheet_add(&shown,
                  (union cell[]){cell_text("[not sampled]"), cell_number(samples.unexplained_percent),
                                 cell_number(samples.unexplained_s), cell_text(NULL), cell_number(NAN)});
    text_print_sheet(page, &shown, &(struct layout){{"name", "self", "seconds", "origin"}, "Functions"},
                     shown.row_count);
    return wall->seconds[WALL_COMPUTING];
}
