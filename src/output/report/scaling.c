#include "output/report/scaling.h"

#include "analysis/diff/likeness.h"
#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/csv.h"
#include "output/report/json.h"

enum { USUAL_ROWS = 6, USUAL_FUNCTIONS = 3 };

// Of the core time: less than this is not shown unless it is asked for.
static const double least_percent = 0.5;

// A wide interval of a ratio is lopsided, so then both its ends are given.
static union cell cell_interval(struct sheet *sheet, double value, double low, double high, int decimals,
                                const char *unit)
{
    struct buffer text = {0};
    buffer_format(&text, "%.*f%s", decimals, value, unit);
    if (high > 1.2 * value)
        buffer_format(&text, " (%.*f to %.*f)", decimals, low, decimals, high);
    else if (high > value)
        buffer_format(&text, " ±%.*f", decimals, (high - low) / 2);
    return sheet_keep(sheet, text.bytes);
}

static void print_curve(struct page *page, const struct study *study)
{
    static const struct field fields[] = {{"cores", FIELD_INTEGER},
                                          {"wall", FIELD_TEXT},
                                          {"speed-up", FIELD_TEXT},
                                          {"efficiency", FIELD_TEXT},
                                          {"runs", FIELD_INTEGER},
                                          {"note", FIELD_TEXT, ""},
                                          {0}};
    AUTO(sheet_free) struct sheet sheet = sheet_new(NULL, fields);
    SHEET_EACH (point, point, &study->points) {
        AUTO(text_free)
        char *shape = point->ranks > 1 && point->threads > 1 ? shape_text(point->trials[0]->shape) : NULL;
        sheet_add(&sheet,
                  (union cell[]){
                      cell_number(point->cores),
                      sheet_keep(&sheet, text_format("%s s ±%s", figure_seconds(point->wall_s).text,
                                                     figure_seconds(point->wall_error_s).text)),
                      cell_interval(&sheet, point->speedup, point->speedup_low, point->speedup_high, 2, ""),
                      cell_interval(&sheet, point->efficiency_percent, point->efficiency_low_percent,
                                    point->efficiency_high_percent, 0, "%"),
                      cell_number(point->runs),
                      sheet_keep(&sheet,
                                 text_format("%s%s%s", shape ?: "", shape && point->crowded != 0 ? ", " : "",
                                             point->crowded != 0 ? "too few free cores" : ""))});
    }
    text_print_sheet(page, &sheet,
                     &(struct layout){{"cores", "wall", "speed-up", "efficiency", "runs", "note"}}, SIZE_MAX);
    SHEET_EACH (prediction, at, &study->predictions)
        page_say(page, STYLE_PLAIN,
                 "Predicted for %.0f cores, not measured: %s s (%s to %s), and an efficiency of %.0f%% (%.0f "
                 "to %.0f).",
                 at->cores, figure_seconds(at->wall_s).text, figure_seconds(at->wall_low_s).text,
                 figure_seconds(at->wall_high_s).text, at->efficiency_percent, at->efficiency_low_percent,
                 at->efficiency_high_percent);
}

// The first point loses nothing, and a cause that no point has gets no column.
static void print_causes(struct page *page, const struct study *study)
{
    struct sheet later = study->points;
    later.cells.items += later.row_cells;
    later.row_count--;
    struct layout layout = {{"cores", "efficiency_percent"}};
    const struct field *first = &later.fields[sheet_field(&later, "serial_percent")];
    for (size_t cause = 0, columns = 2; cause < CAUSES; cause++) {
        bool matters = false;
        SHEET_EACH (point, point, &later)
            matters |= fabs(point->causes_percent[cause]) >= least_percent;
        if (matters)
            layout.keys[columns++] = first[cause].key;
    }
    if (!layout.keys[2])
        return;
    page_end_line(page);
    page_say(page, STYLE_HEADING, "Where the core time went");
    text_print_sheet(page, &later, &layout, SIZE_MAX);
}

static size_t count_notable(const struct sheet *losses, size_t most)
{
    size_t count = 0;
    while (count < MIN(losses->row_count, most) &&
           SHEET_ROWS(loss, losses)[count].lost_percent >= least_percent)
        count++;
    return count;
}

// Functions are worth a table of their own if one loses much more than its lines that are shown.
static bool functions_say_more(const struct study *study, size_t shown)
{
    const struct loss *functions = SHEET_ROWS(loss, &study->functions),
                      *lines = SHEET_ROWS(loss, &study->lines);
    for (size_t row = 0; row < count_notable(&study->functions, USUAL_FUNCTIONS); row++) {
        double rest_percent = functions[row].lost_percent;
        for (const struct loss *line = lines; line < lines + shown; line++)
            rest_percent -= line->function == functions[row].function ? line->lost_percent : 0;
        if (rest_percent > fmax(2 * least_percent, functions[row].lost_percent / 4))
            return true;
    }
    return false;
}

static void print_losses(struct page *page, const struct study *study, size_t row_limit)
{
    const struct point *last = SHEET_ROWS(point, &study->points) + study->points.row_count - 1;
    size_t count = row_limit ?: count_notable(&study->lines, USUAL_ROWS);
    if (!count)
        return;
    page_end_line(page);
    page_say(page, STYLE_HEADING, "What loses most on %.0f cores (%s of %s core-seconds are %s)", last->cores,
             figure_seconds(fabs(last->lost_s)).text, figure_seconds(last->core_s).text,
             last->lost_s < 0 ? "gained" : "lost");
    text_print_sheet(page, &study->lines,
                     &(struct layout){{"lost_s", "lost_percent", "cause", "file", "function", "source"}},
                     count);
    if (!row_limit && !functions_say_more(study, count))
        return;
    page_say(page, STYLE_HEADING, "By function");
    text_print_sheet(page, &study->functions,
                     &(struct layout){{"lost_s", "lost_percent", "cause", "function", "file"}},
                     row_limit ?: count_notable(&study->functions, USUAL_FUNCTIONS));
}

static void print_text(struct page *page, const struct study *study, size_t row_limit)
{
    const struct study_outcome *outcome = SHEET_ROWS(study_outcome, &study->outcome);
    page_say(page, STYLE_HEADING, "%s scaling of %s", study->request.is_weak ? "Weak" : "Strong",
             outcome->command);
    print_curve(page, study);
    if (!study->repeats)
        page_say(page, STYLE_FAINT,
                 "With one run of each count, the noise between runs is assumed to be 3%%.");
    SHEET_EACH (warning, warning, &study->warnings)
        page_say(page, STYLE_ALARM, "%s", warning->text);
    if (study->points.row_count < 2)
        return;
    print_causes(page, study);
    print_losses(page, study, row_limit);
    page_end_line(page);
    if (outcome->remedy)
        page_say(page, STYLE_PLAIN, "%s", outcome->remedy);
    page_say(page, STYLE_HEADING, "%s", outcome->advice);
}

static void print_json(struct page *page, const struct study *study)
{
    const struct {
        const char *key;
        const struct sheet *sheet;
    } members[] = {{"warnings", &study->warnings},
                   {"points", &study->points},
                   {"predictions", &study->predictions},
                   {"losses", &study->lines},
                   {"function_losses", &study->functions}};
    buffer_text(&page->text, "{");
    json_put_members(page, &study->outcome, 0);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        buffer_format(&page->text, ",\n\"%s\": ", members[i].key);
        json_put_rows(page, members[i].sheet);
    }
    buffer_text(&page->text, "}\n");
}

void scaling_print(struct page *page, const struct study *study, enum format format, size_t row_limit)
{
    if (format == FORMAT_JSON)
        print_json(page, study);
    else if (format == FORMAT_CSV)
        csv_print_sheet(page, &study->points);
    else
        print_text(page, study, row_limit);
}

void scaling_tell_warnings(const struct study *study)
{
    SHEET_EACH (warning, warning, &study->warnings)
        page_tell(STYLE_ALARM, "%s", warning->text);
}
