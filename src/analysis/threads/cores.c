#include "analysis/threads/cores.h"

#include "analysis/query/growth.h"
#include "channel/regions.h"
#include "core/alloc.h"

// A thread is busy if it ran for this share of the time that the busiest did.
static const double busy_share = 0.1;

// A launcher or an OpenMP runtime binds a thread only after it has started, so a little time elsewhere is no
// move.
static const double stray_share = 0.02;

struct stay {
    uint32_t thread, cpu_number; // 0 for calls of regions that moved, and for merged samples of several cores
    double sampled_us, region_us;
};

static struct table find_stays(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct table stays = TABLE_OF(struct stay, sampled_us);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE])
        if ((sample->count || sample->cpu_number) && analysis_selects(analysis, sample))
            ((struct stay *)table_upsert(&stays, &(struct stay){sample->thread, sample->cpu_number}, NULL))
                ->sampled_us += (double)sample->weight;
    TALLIES_EACH (id, &analysis->tallies, TALLY_REGION) {
        const struct tally *tally = profile_tally(profile, id);
        double time_us = growth_in_stretch(analysis, id, REGION_TIME) / 1e3;
        if (!time_us || !analysis_selects_tally(analysis, tally))
            continue;
        struct stay *stay =
            table_upsert(&stays, &(struct stay){tally->thread, region_key_cpu_number(tally->key)}, NULL);
        stay->region_us = fmax(stay->region_us, time_us);
    }
    return stays;
}

static struct table index_cores(const struct profile *profile)
{
    struct table cores = TABLE_OF(struct core, first_sibling);
    TABLE_EACH (const struct core, core, &profile->tables[ROW_CORE])
        *(struct core *)table_upsert(&cores, core, NULL) = *core;
    return cores;
}

// The first logical core of the physical one, plus 1; or 0.
static uint32_t first_sibling(const struct profile *profile, const struct table *cores,
                              const struct stay *stay)
{
    const struct core *core =
        table_find(cores, &(struct core){rank_of_thread(profile, stay->thread), stay->cpu_number});
    return core ? core->first_sibling : 0;
}

static int by_thread_and_core(const void *first, const void *second)
{
    const struct stay *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->cpu_number, b->cpu_number);
}

static struct sheet cores_sheet(const struct analysis *analysis)
{
    static const struct field fields[] = {{"rank", FIELD_INTEGER},
                                          {"tid", FIELD_INTEGER},
                                          {"name", FIELD_TEXT},
                                          {"host", FIELD_TEXT},
                                          {"core", FIELD_INTEGER},
                                          {"physical_core", FIELD_INTEGER, "physical"},
                                          {"sampled_s", FIELD_SECONDS, "sampled s"},
                                          {"percent", FIELD_PERCENT, "of thread"},
                                          {0}};
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table stays = find_stays(analysis), cores = index_cores(profile);
    vec_sort(stays.rows, stays.count, stays.row_size, by_thread_and_core);
    struct sheet sheet = sheet_new(profile, fields);
    TABLE_EACH (const struct stay, stay, &stays) {
        const struct rank *rank = profile_rank(profile, rank_of_thread(profile, stay->thread));
        const struct thread_account *thread = &analysis->threads[stay->thread];
        uint32_t physical = first_sibling(profile, &cores, stay);
        if (stay->cpu_number)
            sheet_add(&sheet,
                      (union cell[]){
                          cell_number(rank->number), cell_number(profile_thread(profile, stay->thread)->tid),
                          cell_string(profile, thread->name), cell_string(profile, rank->host),
                          cell_number(stay->cpu_number - 1), cell_number(physical ? physical - 1.0 : NAN),
                          cell_seconds(stay->sampled_us),
                          cell_percent(stay->sampled_us, (double)thread->sampled_us)});
    }
    return sheet;
}

const struct table_spec cores_table = {
    "cores", .build = cores_sheet,
    .views = {{"cores",
               "the cores that each thread ran on",
               {{"rank", "tid", "core", "physical_core", "sampled_s", "percent", "name", "host"}},
               "No samples were taken."}}};

struct home {
    struct stay stay; // the longest
    double sampled_us, region_us, longest_region_us;
    uint32_t host, physical;
    uint64_t start_us, end_us;
    bool shares;
};

// By thread.
static struct home *find_homes(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table stays = find_stays(analysis), cores = index_cores(profile);
    struct home *homes = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *homes);
    TABLE_EACH (const struct stay, stay, &stays) {
        struct home *home = &homes[stay->thread];
        uint32_t rank = rank_of_thread(profile, stay->thread);
        home->sampled_us += stay->sampled_us;
        home->region_us += stay->region_us;
        home->longest_region_us = fmax(home->longest_region_us, stay->cpu_number ? stay->region_us : 0);
        if (!stay->cpu_number || stay->sampled_us <= home->stay.sampled_us)
            continue;
        home->stay = *stay;
        home->host = profile_rank(profile, rank)->host;
        home->physical = first_sibling(profile, &cores, stay);
        home->start_us =
            analysis->job.ranks[rank].offset_us + profile_thread(profile, stay->thread)->start_us;
        home->end_us = analysis->job.ranks[rank].offset_us + analysis->threads[stay->thread].end_us;
    }
    return homes;
}

static bool has_moved(const struct home *home)
{
    return home->stay.sampled_us < (1 - stray_share) * home->sampled_us ||
           home->longest_region_us < (1 - stray_share) * home->region_us;
}

static int by_core_and_start(const void *first, const void *second)
{
    const struct home *a = first, *b = second;
    if (a->host != b->host)
        return COMPARE(a->host, b->host);
    return a->physical != b->physical ? COMPARE(a->physical, b->physical) : COMPARE(a->start_us, b->start_us);
}

// Each is compared with the longest-lived of those before it on its core.
static double count_sharers(struct home *homes, size_t count)
{
    vec_sort(homes, count, sizeof *homes, by_core_and_start);
    double sharers = 0;
    for (struct home *longest = homes, *home = homes + 1; home < homes + count; home++) {
        bool is_same_core =
            home->physical && home->host == longest->host && home->physical == longest->physical;
        if (is_same_core && home->start_us < longest->end_us &&
            home->stay.cpu_number != longest->stay.cpu_number) {
            sharers += 1 + !longest->shares;
            home->shares = longest->shares = true;
        }
        if (!is_same_core || home->end_us > longest->end_us)
            longest = home;
    }
    return sharers;
}

struct affinity affinity_measure(const struct analysis *analysis)
{
    AUTO(alloc_free) struct home *homes = find_homes(analysis);
    size_t count = profile_count(analysis->profile, ROW_THREAD), busy = 0;
    double busiest_us = 0, moved = 0;
    for (size_t id = 1; id < count; id++)
        busiest_us = fmax(busiest_us, fmax(homes[id].sampled_us, homes[id].region_us));
    for (size_t id = 1; id < count; id++)
        if (fmax(homes[id].sampled_us, homes[id].region_us) > busy_share * busiest_us) {
            moved += has_moved(&homes[id]);
            homes[busy++] = homes[id];
        }
    return (struct affinity){(double)busy, moved, count_sharers(homes, busy)};
}

static struct sheet affinity_sheet(const struct analysis *analysis)
{
    static const struct field fields[] = {COLUMN(affinity, busy_threads, FIELD_INTEGER),
                                          COLUMN(affinity, moved_threads, FIELD_INTEGER),
                                          COLUMN(affinity, smt_threads, FIELD_INTEGER),
                                          {0}};
    struct affinity affinity = affinity_measure(analysis);
    return sheet_of_row(NULL, fields, &affinity, sizeof affinity);
}

const struct table_spec affinity_table = {"affinity", .build = affinity_sheet, .is_single = true};
