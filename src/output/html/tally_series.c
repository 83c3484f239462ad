// The series of the tables that are made from tallies. The counts are played back, and the view itself is
// asked for its sheet at the end of each bin.
#include "analysis/mpi/rank_times.h"
#include "analysis/regions/counters.h"
#include "core/alloc.h"
#include "hardware/counters/groups.h"
#include "output/html/fillers.h"
#include "output/html/growth.h"

#include <string.h>

// A run that has only some kinds of tally, and no samples. It must not be moved.
struct playback {
    struct profile profile;
    struct analysis analysis;
    uint32_t *ids; // here, by a tally's id in the whole profile
};

struct pooled_tally {
    struct tally tally;
    uint32_t width; // of the widest of its members
};

// With `pools`, tallies that differ only in their thread become one, so that ten thousand ranks cost no more
// than a few.
static void playback_open(struct playback *playback, const struct analysis *whole, uint32_t kinds, bool pools)
{
    uint32_t count = profile_count(whole->profile, ROW_TALLY);
    *playback = (struct playback){*whole->profile, *whole, alloc_zeroed(count, sizeof *playback->ids)};
    playback->analysis.profile = &playback->profile;
    playback->profile.tables[ROW_SAMPLE].count = 0;
    AUTO(table_free) struct table pool = TABLE_OF(struct pooled_tally, width);
    table_append(&pool, &(struct pooled_tally){0});
    for (uint32_t id = 1; id < count; id++) {
        struct tally key = *profile_tally(whole->profile, id);
        if (!tally_is_among(&key, kinds))
            continue;
        key.thread = pools ? 0 : key.thread;
        struct pooled_tally *pooled = table_upsert(&pool, &key, NULL);
        pooled->width = MAX(pooled->width, (uint32_t)tallies_width(&whole->tallies, id));
        playback->ids[id] = table_index(&pool, pooled);
    }
    struct table *table = &playback->profile.tables[ROW_TALLY];
    *table = (struct table){.row_size = sizeof(struct tally)};
    struct tallies *tallies = &playback->analysis.tallies;
    *tallies = (struct tallies){.starts = alloc_zeroed(pool.count + 1, sizeof *tallies->starts),
                                .firsts = alloc_zeroed(pool.count, sizeof *tallies->firsts)};
    TABLE_EACH (const struct pooled_tally, pooled, &pool) {
        tallies->starts[table->count + 1] = tallies->starts[table->count] + pooled->width;
        table_append(table, &pooled->tally);
    }
    tallies->values = tallies_blank_values(&playback->profile, tallies);
}

static void playback_close(struct playback *playback)
{
    table_free(&playback->profile.tables[ROW_TALLY]);
    tallies_free(&playback->analysis.tallies);
    alloc_free(&playback->ids);
}

struct change {
    uint32_t bin, value; // the second is a place among the playback's values
    double amount;
};

static int by_bin(const void *first, const void *second)
{
    return COMPARE(((const struct change *)first)->bin, ((const struct change *)second)->bin);
}

static struct table find_changes(struct series *series, const struct playback *playback, uint32_t kinds)
{
    struct table changes = TABLE_OF(struct change, amount);
    for (AUTO(growth_free) struct growth growth = growth_of(series, kinds); growth_next(&growth);) {
        size_t value = playback->analysis.tallies.starts[playback->ids[growth.tally]] + growth.counter;
        ((struct change *)table_upsert(&changes, &(struct change){growth.bin, (uint32_t)value}, NULL))
            ->amount += growth.amount;
    }
    vec_sort(changes.rows, changes.count, changes.row_size, by_bin);
    return changes;
}

// Adds how far the measures have grown since the sheet before. `reached` is by row, and then by measure.
static void add_sheet(const struct filling *filling, uint32_t bin, const struct sheet *sheet, double *reached)
{
    struct series *series = filling->series;
    size_t row_count = MIN(filling->whole->row_count, MOST_TABLE_ROWS);
    AUTO(alloc_free) uint32_t *rows = row_index_match(filling->rows, sheet);
    AUTO(alloc_free) double *sums = alloc_zeroed(row_count, sizeof *sums);
    for (size_t measure = 0; measure < series->measures.count; measure++, reached += row_count) {
        size_t field = sheet_field(sheet, series->measures.items[measure].key);
        for (size_t row = 0; row < row_count; row++)
            sums[row] = NAN;
        for (size_t row = 0; row < sheet->row_count; row++)
            if (rows[row] != NO_ROW)
                sums[rows[row]] = fmax(sums[rows[row]], 0) + sheet_row(sheet, row)[field].number;
        for (uint32_t row = 0; row < row_count; row++) {
            series_add(series, bin, row, measure, sums[row] - reached[row]);
            reached[row] = isnan(sums[row]) ? reached[row] : sums[row];
        }
    }
}

static void play_back(const struct filling *filling, uint32_t kinds, bool pools)
{
    AUTO(playback_close) struct playback playback;
    playback_open(&playback, filling->analysis, kinds, pools);
    AUTO(table_free) struct table changes = find_changes(filling->series, &playback, kinds);
    const struct tallies *tallies = &playback.analysis.tallies;
    AUTO(alloc_free)
    double *exact =
        alloc_zeroed(tallies->starts[profile_count(&playback.profile, ROW_TALLY)] + 1, sizeof *exact);
    AUTO(alloc_free)
    double *reached = alloc_zeroed(MOST_TABLE_ROWS * filling->series->measures.count + 1, sizeof *reached);
    TABLE_EACH (const struct change, change, &changes) {
        exact[change->value] += change->amount;
        // Upwards, since a call that is partly counted must count as one.
        tallies->values[change->value] = (uint64_t)fmin(fmax(0, ceil(exact[change->value] - 1e-3)), 0x1p63);
        if (table_index(&changes, change) + 1 < changes.count && change[1].bin == change->bin)
            continue;
        AUTO(sheet_free) struct sheet sheet = filling->view->build(&playback.analysis);
        add_sheet(filling, change->bin, &sheet, reached);
    }
}

// Behind a script that calls a launcher, shares are of the lives of processes, and are left out.
static void measure_lives(struct series *series)
{
    const struct analysis *analysis = series->bins->analysis;
    AUTO(alloc_free) struct rank_time *ranks = rank_times_measure(analysis);
    for (uint32_t id = 1; id <= analysis->job.rank_count; id++)
        if (ranks[id].mpi_processes > 1)
            return;
    series->wholes = alloc_zeroed(bins_count(series->bins), sizeof *series->wholes);
    TABLE_EACH (const struct reading, reading, &analysis->profile->tables[ROW_READING])
        series->wholes[bin_of_row(series->bins, reading->rank, reading->time_us)] += (double)reading->span_us;
    VEC_PUSH(&series->quotients, (struct quotient){"percent", "time_s", NULL, 100 * 1e6});
}

void fill_mpi_calls(const struct filling *filling)
{
    series_measure(
        filling->series,
        (struct measure[]){{"time_s", FIELD_DURATION}, {"calls", FIELD_COUNT}, {"bytes", FIELD_BYTES}, {0}});
    VEC_PUSH(&filling->series->quotients, (struct quotient){"mean_bytes", "bytes", "calls", 1});
    measure_lives(filling->series);
    play_back(filling, KIND_BIT(TALLY_MPI_SITE), true);
}

void fill_mpi_sizes(const struct filling *filling)
{
    series_measure(filling->series, (struct measure[]){{"messages", FIELD_COUNT}, {0}});
    if (!(filling->series->lack = growth_lack(filling->analysis)))
        play_back(filling, KIND_BIT(TALLY_MPI_SIZES), true);
}

void fill_gpu_waits(const struct filling *filling)
{
    series_measure(filling->series,
                   (struct measure[]){{"time_s", FIELD_DURATION}, {"calls", FIELD_COUNT}, {0}});
    play_back(filling, KIND_BIT(TALLY_GPU_CALL), false);
}

// Counts are added up, and ratios are worked out anew from those.
static void measure_counters(const struct filling *filling)
{
    const struct sheet *whole = filling->whole;
    for (const struct field *field = whole->fields + counter_sheet_first(whole); field->key; field++) {
        if (field->type != FIELD_RATIO && field->type != FIELD_PERCENT) {
            VEC_PUSH(&filling->series->measures, (struct measure){field->key, field->type});
            continue;
        }
        for (const struct formula *formula = counter_formulas; formula->label; formula++)
            if (strcmp(formula->label, field->key) == 0)
                VEC_PUSH(&filling->series->quotients,
                         (struct quotient){field->key, formula->first, formula->second,
                                           formula->kind == FORMULA_PERCENT ? 100 : 1});
    }
}

static const uint32_t counter_kinds =
    KIND_BIT(TALLY_EVENTS) | KIND_BIT(TALLY_RUN_EVENTS) | KIND_BIT(TALLY_UNCOUNTED);

void fill_regions(const struct filling *filling)
{
    struct series *series = filling->series;
    const char *lack = growth_lack(filling->analysis);
    if (lack && filling->whole->row_count >= NAMES_SAVED_BY_SLICE) {
        series->lack = lack;
        return;
    }
    series_measure(series,
                   (struct measure[]){
                       {"calls", FIELD_COUNT}, {"total_s", FIELD_DURATION}, {"self_s", FIELD_DURATION}, {0}});
    series->caveat = "Calls are those that began in the stretch.";
    if (!lack)
        measure_counters(filling);
    if (filling->whole->field_count > counter_sheet_first(filling->whole))
        series->caveat = lack ? "The sonde that recorded this run saved counters only for the whole of it."
                              : "Calls are those that began in the stretch. Counters are read only as a call "
                                "begins and ends.";
    play_back(filling, KIND_BIT(TALLY_REGION) | counter_kinds, false);
}

void fill_counters(const struct filling *filling)
{
    measure_counters(filling);
    if (!(filling->series->lack = growth_lack(filling->analysis)))
        play_back(filling, counter_kinds, false);
}
