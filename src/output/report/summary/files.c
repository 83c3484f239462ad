// The files that cost most, in the summary.
#include "analysis/files/files.h"
#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

enum { MOST_FILES = 4 };

static const struct field shown_fields[] = {
    {"name", FIELD_LONG_PATH},
    {"seconds", FIELD_SECONDS},
    {"storage", FIELD_TEXT, "on"},
    {"use", FIELD_TEXT, ""},
    {"file", FIELD_PLACE, ""},
    {"line", FIELD_INTEGER},
    {0},
};

static void add_part(struct buffer *text, const char *amount, const char *what)
{
    buffer_format(text, "%s%s %s", text->size ? ", " : "", amount, what);
}

// Only what took a good part of its time.
static char *describe_use(const struct file_row *row)
{
    double notable_s = row->time_s / 5, calls = row->opens + row->lookups;
    struct buffer text = {0};
    if (row->files > 1)
        add_part(&text, figure_count(row->files).text, "files");
    if (row->read_s >= notable_s)
        add_part(&text, figure_bytes(row->read_bytes).text, "read");
    if (row->write_s >= notable_s || row->sync_s >= notable_s)
        add_part(&text, figure_bytes(row->written_bytes).text, "written");
    if (row->metadata_s >= notable_s)
        add_part(&text, figure_count(calls).text, "opens and look-ups");
    if (row->sync_s >= notable_s)
        add_part(&text, figure_count(row->syncs).text, plural(row->syncs, "sync", "syncs"));
    if (row->ranks == 1)
        buffer_format(&text, "; only rank %.0f", row->slowest_rank);
    else if (row->sharing && !isnan(row->slowest_rank))
        buffer_format(&text, "; %s, rank %.0f slowest", row->sharing, row->slowest_rank);
    return text.bytes;
}

double section_files(struct page *page, const struct analysis *analysis, NO_WALL)
{
    AUTO(sheet_free)
    struct sheet files = query_run(analysis, &files_table),
                 shown = sheet_new(analysis->profile, shown_fields);
    if (!files_matter(analysis, &files))
        return 0;
    double time_s = 0;
    SHEET_EACH (file_row, row, &files)
        time_s += row->cost_s;
    SHEET_EACH (file_row, row, &files)
        if (shown.row_count < MOST_FILES && (!shown.row_count || row->cost_s >= time_s / 20))
            sheet_add(&shown, (union cell[]){cell_text(row->name), cell_number(row->time_s),
                                             cell_text(row->storage), sheet_keep(&shown, describe_use(row)),
                                             cell_text(row->place.file), cell_number(row->place.line)});
    text_print_sheet(page, &shown, &(struct layout){{"name", "seconds", "storage", "use", "file"}, "Files"},
                     shown.row_count);
    return files_wall_s(analysis, time_s);
}
