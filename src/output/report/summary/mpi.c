// MPI calls, the balance between the ranks, and where the ranks stand, in the summary.
#include "analysis/figures.h"
#include "analysis/gpu/collectives.h"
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
static char *describe_place(const struct place *place, const char *word)
{
    if (!place->file)
        return text_format("%s %s", word, place->function);
    struct buffer text = {0};
    buffer_text(&text, "at ");
    figure_append_place(&text, place->file, place->line);
    return text.bytes;
}

static const struct field site_fields[] = {
    {"function", FIELD_FUNCTION}, {"share", FIELD_PERCENT},
    {"seconds", FIELD_SECONDS},   {"waiting", FIELD_SECONDS},
    {"calls", FIELD_INTEGER},     {"bytes", FIELD_BYTES},
    {"place", FIELD_TEXT, ""},    {0},
};

static char *describe_site(const struct mpi_call_row *site)
{
    AUTO(text_free) char *place = describe_place(&site->place, "from");
    return site->late_ranks && site->waiting_s >= site->transfer_s
               ? text_format("%s, for rank %s", place, site->late_ranks)
               : text_copy(place);
}

static void print_sites(struct page *page, const struct sheet *sites)
{
    AUTO(sheet_free) struct sheet shown = sheet_new(sites->profile, site_fields);
    SHEET_EACH (mpi_call_row, site, sites)
        if (!shown.row_count || (shown.row_count < MOST_SITES && site->percent >= 1))
            sheet_add(&shown, (union cell[]){cell_text(site->function), cell_number(site->percent),
                                             cell_number(site->time_s), cell_number(site->waiting_s),
                                             cell_number(site->calls), cell_number(site->bytes),
                                             sheet_keep(&shown, describe_site(site))});
    text_print_sheet(
        page, &shown,
        &(struct layout){{"function", "share", "seconds", "waiting", "calls", "bytes", "place"}, "MPI"},
        shown.row_count);
}

static const struct field rank_fields[] = {
    {"rank", FIELD_TEXT},
    {"working", FIELD_SECONDS},
    {"blocked", FIELD_SECONDS},
    {"in MPI", FIELD_SECONDS},
    {"host", FIELD_TEXT},
    {"cores", FIELD_TEXT},
    {0},
};

static void show_rank(struct sheet *shown, const struct rank_row *rank, const char *remark)
{
    sheet_add(shown, (union cell[]){sheet_keep(shown, text_format("%.0f%s", rank->rank, remark)),
                                    cell_number(rank->work_s), cell_number(rank->blocked_s),
                                    cell_number(rank->mpi_s), cell_text(rank->host), cell_text(rank->cores)});
}

static void print_ranks(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet ranks = query_run(analysis, &ranks_table);
    AUTO(sheet_free) struct sheet shown = sheet_new(analysis->profile, rank_fields);
    const struct rank_row *rows = SHEET_ROWS(rank_row, &ranks);
    if (ranks.row_count <= MOST_RANKS) {
        for (size_t row = 0; row < ranks.row_count; row++)
            show_rank(&shown, &rows[row], "");
    } else {
        SHEET_SORT(rank_row, &ranks, compute_s);
        size_t known = ranks.row_count;
        while (known > 1 && isnan(rows[known - 1].compute_s))
            known--;
        show_rank(&shown, &rows[0], " (most)");
        show_rank(&shown, &rows[known / 2], " (median)");
        show_rank(&shown, &rows[known - 1], " (least)");
    }
    // Its rows say something only beside each other, so they are cut together, and late.
    AUTO(page_close) struct page table = page_draft(page, NULL);
    text_print_sheet(&table, &shown,
                     &(struct layout){{"rank", "working", "blocked", "in MPI", "host", "cores"}, "Ranks"},
                     shown.row_count);
    size_t start = page->text.size;
    buffer_append(&page->text, table.text.bytes, table.text.size);
    page_mark_row(page, start, 1);
}

static void append_cause(struct buffer *line, const struct balance_row *balance)
{
    static const char *const causes[IMBALANCES] = {[IMBALANCE_WORK] = "has more work:",
                                                   [IMBALANCE_BLOCKED] = "is blocked for",
                                                   [IMBALANCE_STARVED] = "lost its core for"};
    const char *words = causes[balance->kind], *function = balance->place.function;
    buffer_format(line, ", which %s %s s", words, figure_seconds(balance->slowest_s).text);
    if (function)
        buffer_format(line, " in %s", function);
    if (balance->place.file) {
        const char *caller = balance->caller;
        buffer_text(line, " (");
        figure_append_place(line, balance->place.file, balance->place.line);
        buffer_format(line, caller && strcmp(function ?: "", "main") != 0 ? ", from %s)" : ")", caller);
    }
    buffer_format(line, ", where the others spend %s s", figure_seconds(balance->others_s).text);
}

static void append_slow_ranks(struct buffer *line, const struct balance_row *balance)
{
    buffer_text(line, "The others wait for ");
    if (balance->slow_count > 1)
        buffer_format(line, "ranks %s, and most for ", balance->slow_ranks);
    buffer_format(line, "rank %.0f", balance->slowest_rank);
    if (balance->kind != IMBALANCE_NONE)
        append_cause(line, balance);
}

static void append_steps(struct buffer *line, const struct balance_row *balance)
{
    buffer_format(line, "The ranks take turns at being late. Before they wait, they work most in %s",
                  balance->place.function);
    if (balance->place.file) {
        buffer_text(line, " at ");
        figure_append_place(line, balance->place.file, balance->place.line);
    }
}

static void print_balance(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet sheet = query_run(analysis, &balance_table);
    const struct balance_row *balance = SHEET_ROWS(balance_row, &sheet);
    double saving_s = balance->saving_s, wall_s = analysis->job.wall_us / 1e6;
    if (!isnan(balance->manager_rank))
        page_say(page, STYLE_PLAIN, "Rank %.0f only hands out work, so it is left out of the load balance.",
                 balance->manager_rank);
    if (isnan(saving_s))
        return;
    page_say(page, STYLE_PLAIN, "Load balance %s   Communication efficiency %s",
             figure_percent(balance->load_balance_percent).text,
             figure_percent(balance->communication_percent).text);
    if (starved_us(analysis) >= fmax(notable_s * 1e6, analysis->cpu_us / 2))
        page_say(page, STYLE_WARNING,
                 "The ranks lacked cores. Much of their time in MPI may be waiting for a free core.");
    if (saving_s < fmax(notable_s, notable_share * wall_s))
        return;

    AUTO(buffer_free) struct buffer line = {0};
    (balance->kind == IMBALANCE_STEPS ? append_steps : append_slow_ranks)(&line, balance);
    page_say(page, STYLE_WARNING, "%s.", line.bytes);
    // What evening out would save in a job that never got to its end is anyone's guess.
    if (totals_succeeded(&analysis->job))
        page_say(page, STYLE_WARNING, "An even balance would save %s s of the %s s.%s",
                 figure_seconds(saving_s).text, figure_seconds(wall_s).text,
                 balance->kind == IMBALANCE_STARVED ? " See what else runs on its cores." : "");
}

double section_mpi(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    AUTO(sheet_free) struct sheet sites = query_run(analysis, &mpi_sites_table);
    if (!sites.row_count)
        return 0;
    print_sites(page, &sites);
    if (analysis->job.first_rank->size > 1 || analysis->job.rank_count > 1) {
        print_ranks(page, analysis);
        print_balance(page, analysis);
    }
    return wall->seconds[WALL_MPI];
}

// It has the ranks' balance if there is no section on MPI.
double section_nccl(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    AUTO(sheet_free) struct sheet collectives = query_run(analysis, &gpu_collectives_table);
    if (!collectives.row_count)
        return 0;
    text_print_sheet(page, &collectives,
                     &(struct layout){{"name", "time_s", "calls", "bytes", "file", "source"}, "NCCL"},
                     MOST_SITES);
    AUTO(sheet_free) struct sheet sites = query_run(analysis, &mpi_sites_table);
    if (!sites.row_count)
        print_balance(page, analysis);
    double nccl_s = 0;
    SHEET_EACH (collective_row, row, &collectives)
        nccl_s += row->time_s / analysis->job.rank_count;
    return nccl_s > 0 ? fmax(nccl_s, wall->seconds[WALL_GPU_WAIT]) : 0;
}

static void print_group(struct page *page, const struct rank_group *group)
{
    const char *ranks = group->ranks, *state = group->place.state, *call = group->place.call;
    double count = group->count;
    const char *cut = strlen(ranks) > MOST_LIST_BYTES ? memrchr(ranks, ',', MOST_LIST_BYTES) : NULL;
    AUTO(buffer_free) struct buffer line = {0};
    if (cut)
        buffer_format(&line, "  %s ranks (%.*s, ...)", figure_count(count).text, (int)(cut - ranks), ranks);
    else
        buffer_format(&line, "  %s %s", plural(count, "rank", "ranks"), ranks);

    AUTO(text_free) char *place = describe_place(&group->place, call ? "from" : "in");
    if (call)
        buffer_format(&line, " in %s %s", call, place);
    else if (group->key.standing != RANK_IN_OWN_STATE)
        buffer_format(&line, " %s", state);
    else
        buffer_format(&line, " %s (%s)", place, state);
    page_say(page, STYLE_PLAIN, "%s", line.bytes);
}

// Where they do not all fit, the largest group is shown and then the smallest, which explain a hang.
double section_rank_places(struct page *page, const struct analysis *analysis, NO_WALL)
{
    const struct totals *job = &analysis->job;
    if (job->rank_count < 2 || totals_succeeded(job))
        return 0;
    AUTO(sheet_free) struct sheet groups = query_run(analysis, &rank_places_table);
    size_t hidden = groups.row_count - MIN(groups.row_count, MOST_GROUPS);
    page_say(page, STYLE_HEADING, "%s",
             job->fate == FATE_RUNNING && !analysis->selection.to ? "Now" : "Last seen");
    for (size_t row = 0; row < groups.row_count; row += row ? 1 : 1 + hidden)
        print_group(page, &SHEET_ROWS(rank_group, &groups)[row]);
    section_say_more(page, groups.row_count, MOST_GROUPS, "where-ranks");
    return INFINITY;
}
