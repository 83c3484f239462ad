// The runs of a set that failed, stand out or are left out.
#include "analysis/figures.h"
#include "core/alloc.h"
#include "core/match.h"
#include "output/report/set/parts.h"

enum { USUAL_FAILURES = 5, USUAL_GROUPS = 3 };

static void say_more(struct page *page, size_t count, size_t shown)
{
    if (count > shown)
        page_say(page, STYLE_FAINT, "      and %s more: sonde report --all",
                 figure_count((double)(count - shown)).text);
}

static void append_place(struct buffer *text, const struct group_row *group)
{
    static const char *const links[RUN_CAUSES] = {[WHY_OUT_OF_MEMORY] = "most held by",
                                                  [WHY_MEMORY] = "most held by",
                                                  [WHY_TIME_LIMIT] = "last at",
                                                  [WHY_SIGNAL] = "last at",
                                                  [WHY_VANISHED] = "last at",
                                                  [WHY_INPUT] = "most at",
                                                  [WHY_WORK] = "most at",
                                                  [WHY_WORK_OR_HOST] = "most at",
                                                  [WHY_WAITING] = "most at"};
    const struct place *place = &group->place;
    if (!place->file && !place->function)
        return;
    buffer_format(text, ", %s ", links[group->cause] ?: "at");
    if (place->file)
        figure_append_place(text, place->file, place->line);
    else
        buffer_text(text, place->function);
    if (place->source)
        buffer_format(text, "  %.60s", place->source);
}

static void print_groups(struct page *page, const struct sheet *groups, size_t most)
{
    for (size_t i = 0; i < MIN(groups->row_count, most); i++) {
        const struct group_row *group = &SHEET_ROWS(group_row, groups)[i];
        AUTO(text_free) char *count = text_format("%4.0f  ", group->runs);
        AUTO(buffer_free) struct buffer text = {0};
        if (!starts_with(group->reason, group->example) || !starts_with(group->names, group->example))
            buffer_format(&text, "%s: ", group->names);
        buffer_text(&text, group->reason);
        if (group->detail)
            buffer_format(&text, " (%s)", group->detail);
        append_place(&text, group);
        page_say_item(page, count, text.bytes);
    }
    say_more(page, groups->row_count, most);
}

void set_print_failures(struct page *page, const struct set *set, size_t row_limit)
{
    if (!set->failures.row_count)
        return;
    print_heading_of_part(page, "Failed");
    print_groups(page, &set->failures, row_limit ?: USUAL_FAILURES);
    AUTO(buffer_free) struct buffer example = {0};
    figure_append_argument(&example, SHEET_ROWS(group_row, &set->failures)->example);
    page_say(page, STYLE_FAINT, "      To look at one: sonde report %s", example.bytes);
    if (overview_of(set)->failed_array)
        print_for_script(page, "      To run them again: --array=", overview_of(set)->failed_array);
}

void set_print_outliers(struct page *page, const struct set *set, size_t row_limit)
{
    if (set->outliers.row_count)
        print_heading_of_part(page, "Stand out");
    print_groups(page, &set->outliers, row_limit ?: USUAL_GROUPS);
}

void set_print_omissions(struct page *page, const struct set *set, size_t row_limit)
{
    if (!set->omissions.row_count)
        return;
    page_say(page, STYLE_HEADING, "Left out");
    print_groups(page, &set->omissions, row_limit ?: USUAL_FAILURES);
}
