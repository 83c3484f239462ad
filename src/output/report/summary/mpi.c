// MPI calls, the balance between the ranks, and where the ranks stand, in the summary.
#include "analysis/figures.h"
#include "analysis/mpi/balance.h"
#include "analysis/mpi/calls.h"
#include "analysis/mpi/rank_places.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/threads/tasks.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

#include <string.h>

enum { MOST_SITES = 4, MOST_RANKS = 4, MOST_GROUPS = 6, MOST_LIST_BYTES = 48 };

// A saving matters if it is both this share of the run and this long.
static const double notable_share = 0.03, notable_s = 0.02;

// "at solver.f90:88", or else "`word` solve".
static char *describe_place(const struct sheet *sheet, size_t row, const char *word, const char *function_key)
{
    if (!sheet_text(sheet, row, "file"))
        return text_format("%s %s", word, sheet_text(sheet, row, function_key));
    struct buffer text = {0};
    buffer_text(&text, "at ");
    figure_append_place(&text, sheet_text(sheet, row, "file"), sheet_number(sheet, row, "line"));
    return text.bytes;
}

static const struct field site_fields[] = {
    {"function", FIELD_FUNCTION},
    {"share", FIELD_PERCENT},
    {"seconds", FIELD_SECONDS},
    {"calls", FIELD_INTEGER},
    {"bytes", FIELD_BYTES},
    {"place", FIELD_TEXT, ""},
    {0},
};

static void print_sites(struct page *page, const struct sheet *sites)
{
    AUTO(sheet_free) struct sheet shown = sheet_new(sites->profile, site_fields);
    for (size_t row = 0; row < MIN(sites->row_count, MOST_SITES); row++)
        if (!row || sheet_number(sites, row, "percent") >= 1)
            sheet_add(&shown,
                      (union cell[]){sheet_cell(sites, row, "function"), sheet_cell(sites, row, "percent"),
                                     sheet_cell(sites, row, "time_s"), sheet_cell(sites, row, "calls"),
                                     sheet_cell(sites, row, "bytes"),
                                     sheet_keep(&shown, describe_place(sites, row, "from", "caller"))});
    text_print_sheet(page, &shown,
                     &(struct layout){{"function", "share", "seconds", "calls", "bytes", "place"}, "MPI"},
                     shown.row_count);
}

static const struct field rank_fields[] = {
    {"rank", FIELD_TEXT}, {"computing", FIELD_SECONDS}, {"in MPI", FIELD_SECONDS},
    {"host", FIELD_TEXT}, {"cores", FIELD_TEXT},        {0},
};

static void show_rank(struct sheet *shown, const struct sheet *ranks, size_t row, const char *remark)
{
    sheet_add(shown, (union cell[]){
                         sheet_keep(shown, text_format("%.0f%s", sheet_number(ranks, row, "rank"), remark)),
                         sheet_cell(ranks, row, "compute_s"), sheet_cell(ranks, row, "mpi_s"),
                         sheet_cell(ranks, row, "host"), sheet_cell(ranks, row, "cores")});
}

static void print_ranks(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet ranks = ranks_sheet(analysis);
    AUTO(sheet_free) struct sheet shown = sheet_new(analysis->profile, rank_fields);
    if (ranks.row_count <= MOST_RANKS) {
        for (size_t row = 0; row < ranks.row_count; row++)
            show_rank(&shown, &ranks, row, "");
    } else {
        sheet_sort(&ranks, "compute_s");
        size_t known = ranks.row_count;
        while (known > 1 && isnan(sheet_number(&ranks, known - 1, "compute_s")))
            known--;
        show_rank(&shown, &ranks, 0, " (most)");
        show_rank(&shown, &ranks, known / 2, " (median)");
        show_rank(&shown, &ranks, known - 1, " (least)");
    }
    text_print_sheet(page, &shown,
                     &(struct layout){{"rank", "computing", "in MPI", "host", "cores"}, "Ranks"},
                     shown.row_count);
}

static void append_cause(struct buffer *line, const struct sheet *balance)
{
    const char *cause = sheet_text(balance, 0, "cause"), *function = sheet_text(balance, 0, "function");
    const char *words = strcmp(cause, "work") == 0      ? "has more work:"
                        : strcmp(cause, "blocked") == 0 ? "is blocked for"
                                                        : "lost its core for";
    buffer_format(line, ", which %s %s s", words, figure_seconds(sheet_number(balance, 0, "slowest_s")).text);
    if (function)
        buffer_format(line, " in %s", function);
    if (sheet_text(balance, 0, "file")) {
        const char *caller = sheet_text(balance, 0, "caller");
        buffer_text(line, " (");
        figure_append_place(line, sheet_text(balance, 0, "file"), sheet_number(balance, 0, "line"));
        buffer_format(line, caller && strcmp(function ?: "", "main") != 0 ? ", from %s)" : ")", caller);
    }
    buffer_format(line, ", against their %s s", figure_seconds(sheet_number(balance, 0, "others_s")).text);
}

static void print_balance(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet balance = balance_sheet(analysis);
    double saving_s = sheet_number(&balance, 0, "saving_s"), wall_s = analysis->job.wall_us / 1e6;
    if (isnan(saving_s))
        return;
    page_say(page, STYLE_PLAIN, "Load balance %s   Communication efficiency %s",
             figure_percent(sheet_number(&balance, 0, "load_balance_percent")).text,
             figure_percent(sheet_number(&balance, 0, "communication_percent")).text);
    if (starved_us(analysis) >= fmax(notable_s * 1e6, analysis->cpu_us / 2))
        page_say(page, STYLE_PLAIN,
                 "The ranks lacked cores, so their time in MPI may be mostly a wait for one.");
    if (saving_s < fmax(notable_s, notable_share * wall_s))
        return;
    const char *slow = sheet_text(&balance, 0, "slow_ranks"), *cause = sheet_text(&balance, 0, "cause");
    AUTO(buffer_free) struct buffer line = {0};
    buffer_text(&line, "The others wait for ");
    if (slow[strspn(slow, "0123456789")])
        buffer_format(&line, "ranks %s, and most for ", slow);
    buffer_format(&line, "rank %.0f", sheet_number(&balance, 0, "slowest_rank"));
    if (cause)
        append_cause(&line, &balance);
    page_say(page, STYLE_PLAIN, "%s.", line.bytes);
    // What evening out would save in a job that never got to its end is anyone's guess.
    if (totals_succeeded(&analysis->job))
        page_say(page, STYLE_PLAIN, "Evening that out would save %s s of the %s s.%s",
                 figure_seconds(saving_s).text, figure_seconds(wall_s).text,
                 cause && strcmp(cause, "starved") == 0 ? " See what else runs on its cores." : "");
}

void section_mpi(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet sites = mpi_sites_sheet(analysis);
    if (!sites.row_count)
        return;
    print_sites(page, &sites);
    if (analysis->job.first_rank->size < 2 && analysis->job.rank_count < 2)
        return;
    print_ranks(page, analysis);
    print_balance(page, analysis);
}

static void print_group(struct page *page, const struct sheet *groups, size_t row)
{
    const char *ranks = sheet_text(groups, row, "ranks"), *state = sheet_text(groups, row, "state");
    const char *call = sheet_text(groups, row, "call");
    double count = sheet_number(groups, row, "count");
    const char *cut = strlen(ranks) > MOST_LIST_BYTES ? memrchr(ranks, ',', MOST_LIST_BYTES) : NULL;
    AUTO(buffer_free) struct buffer line = {0};
    if (cut)
        buffer_format(&line, "  %s ranks (%.*s, ...)", figure_count(count).text, (int)(cut - ranks), ranks);
    else
        buffer_format(&line, "  %s %s", plural(count, "rank", "ranks"), ranks);

    AUTO(text_free) char *place = describe_place(groups, row, call ? "from" : "in", "function");
    if (call)
        buffer_format(&line, " in %s %s", call, place);
    else if (strcmp(state, "finished") == 0 || strcmp(state, "unseen") == 0)
        buffer_format(&line, " %s", state);
    else
        buffer_format(&line, " %s (%s)", place, state);
    page_say(page, STYLE_PLAIN, "%s", line.bytes);
}

// Where they do not all fit, the largest group is shown and then the smallest, which explain a hang.
void section_rank_places(struct page *page, const struct analysis *analysis)
{
    const struct totals *job = &analysis->job;
    if (job->rank_count < 2 || totals_succeeded(job))
        return;
    AUTO(sheet_free) struct sheet groups = rank_places_sheet(analysis);
    size_t hidden = groups.row_count - MIN(groups.row_count, MOST_GROUPS);
    page_say(page, STYLE_HEADING, "%s", job->fate == FATE_RUNNING ? "Now" : "Last seen");
    for (size_t row = 0; row < groups.row_count; row += row ? 1 : 1 + hidden)
        print_group(page, &groups, row);
    section_say_more(page, groups.row_count, MOST_GROUPS, "where-ranks");
}
