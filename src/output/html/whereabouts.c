#include "output/html/whereabouts.h"

#include "analysis/mpi/rank_times.h"
#include "analysis/mpi/stacks.h"
#include "analysis/site.h"
#include "core/alloc.h"
#include "output/report/json.h"
#include "profile/rank_list.h"

enum { MOST_MOMENTS = 50000, MOST_RANGES = 8 };

// Work is scattered over many stacks, and a wait is not, so the kind is chosen before the stack.
enum pastime { WORKING, WAITING, IN_MPI, PASTIMES };

struct stay {
    uint32_t bin, thread;
    double time_us[PASTIMES];
    const struct sample *heaviest[PASTIMES];
};

// Of all the threads, or with `leaders`, of those.
static struct table find_stays(const struct bins *bins, const struct rank_time *leaders)
{
    const struct profile *profile = bins->analysis->profile;
    struct table stays = TABLE_OF(struct stay, time_us);
    struct stay *stay = NULL;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (sample->event ||
            (leaders && leaders[rank_of_thread(profile, sample->thread)].thread != sample->thread))
            continue;
        struct stay key = {bin_of_thread_row(bins, sample->thread, sample->time_us), sample->thread};
        if (!stay || stay->bin != key.bin || stay->thread != key.thread)
            stay = table_upsert(&stays, &key, NULL);
        enum pastime pastime = stack_mpi_function(profile, sample->stack) ? IN_MPI
                               : sample->state == STATE_RUNNING           ? WORKING
                                                                          : WAITING;
        stay->time_us[pastime] += (double)sample->weight;
        if (!stay->heaviest[pastime] || sample->weight > stay->heaviest[pastime]->weight)
            stay->heaviest[pastime] = sample;
    }
    return stays;
}

static const struct sample *typical_sample(const struct stay *stay)
{
    enum pastime most = WORKING;
    for (enum pastime pastime = 0; pastime < PASTIMES; pastime++)
        most = !stay->heaviest[most] || stay->time_us[pastime] > stay->time_us[most] ? pastime : most;
    return stay->heaviest[most];
}

struct moment {
    uint32_t bin, mpi_function;
    struct site site;
    uint32_t count, thread; // the second is any of them
    struct rank_list ranks;
};

// A rank's place is told as `sonde report --where-ranks` tells it: by its line and its MPI call.
static struct table group_stays(const struct bins *bins, const struct rank_time *leaders)
{
    const struct profile *profile = bins->analysis->profile;
    AUTO(table_free) struct table stays = find_stays(bins, leaders);
    AUTO(alloc_free) struct site *sites = sites_find(bins->analysis);
    struct table moments = TABLE_OF(struct moment, count);
    TABLE_EACH (const struct stay, stay, &stays) {
        const struct sample *sample = typical_sample(stay);
        uint32_t mpi_function = leaders ? stack_mpi_function(profile, sample->stack) : 0;
        struct moment key = {stay->bin, mpi_function,
                             site_of(sites, sample->stack, mpi_function ? STATE_RUNNING : sample->state)};
        key.site.call = leaders ? mpi_function : key.site.call;
        struct moment *moment = table_upsert(&moments, &key, NULL);
        moment->count++;
        moment->thread = stay->thread;
        if (leaders)
            rank_list_add(&moment->ranks,
                          profile_rank(profile, rank_of_thread(profile, stay->thread))->number);
    }
    return moments;
}

static void put_moments(struct page *page, struct texts *texts, const struct bins *bins,
                        const struct rank_time *leaders)
{
    const struct field fields[] = {SITE_FIELDS,
                                   {"step", FIELD_INTEGER},
                                   {leaders ? "count" : "threads", FIELD_INTEGER},
                                   {"ranks", FIELD_TEXT},
                                   {"tid", FIELD_INTEGER},
                                   {"name", FIELD_TEXT},
                                   {0}};
    const struct analysis *analysis = bins->analysis;
    AUTO(table_free) struct table moments = group_stays(bins, leaders);
    AUTO(sheet_free) struct sheet sheet = sheet_new(analysis->profile, fields);
    size_t state = sheet_field(&sheet, "state");
    TABLE_EACH (struct moment, moment, &moments) {
        AUTO(rank_list_free) struct rank_list ranks = moment->ranks;
        if (moments.count > MOST_MOMENTS)
            continue;
        rank_list_order(&ranks);
        union cell cells[] = {[SITE_FIELD_COUNT] = cell_number(moment->bin),
                              cell_number(moment->count),
                              sheet_keep(&sheet, leaders ? rank_list_text(&ranks, MOST_RANGES) : NULL),
                              cell_nonzero(profile_thread(analysis->profile, moment->thread)->tid),
                              cell_string(analysis->profile, analysis->threads[moment->thread].name)};
        site_cells(analysis, &moment->site, &sheet, cells);
        cells[state] = moment->mpi_function ? cell_text("mpi") : cells[state];
        sheet_add(&sheet, cells);
    }
    if (moments.count <= MOST_MOMENTS) {
        put_rows(page, texts, "moments", &sheet);
        return;
    }
    put_key(page, "lack");
    json_put_string(page, "The threads were at too many places for the page to hold them over time.");
}

void put_thread_moments(struct page *page, struct texts *texts, const struct bins *bins)
{
    put_moments(page, texts, bins, NULL);
}

void put_rank_moments(struct page *page, struct texts *texts, const struct bins *bins)
{
    AUTO(alloc_free) struct rank_time *leaders = rank_times_measure(bins->analysis);
    put_moments(page, texts, bins, leaders);
}
