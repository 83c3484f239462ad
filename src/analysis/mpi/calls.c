#include "analysis/mpi/calls.h"

#include "analysis/mpi/rank_times.h"
#include "analysis/place.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"

const struct tally *mpi_tally(const struct analysis *analysis, uint32_t id, enum tally_kind kind)
{
    const struct tally *tally = profile_tally(analysis->profile, id);
    return tally->kind == kind && analysis_selects_tally(analysis, tally) ? tally : NULL;
}

static double value_of(const struct analysis *analysis, uint32_t tally, size_t counter)
{
    return (double)tallies_get(&analysis->tallies, tally, counter);
}

double mpi_site_us(const struct analysis *analysis, uint32_t tally)
{
    return (value_of(analysis, tally, SITE_TIME) + value_of(analysis, tally, SITE_OPEN) +
            value_of(analysis, tally, SITE_SAMPLED_NS)) /
           1000;
}

struct calls {
    uint32_t name, frame;
    double count, bytes, time_us;
    double unsized; // receives that were not seen to complete
    bool has_bytes;
};

// The user's own line, even where it inlines a binding's code.
static uint32_t frame_of(const struct analysis *analysis, uint32_t stack)
{
    uint32_t own = analysis->stacks[stack].own_frame;
    return own ? own : profile_stack(analysis->profile, stack)->frame;
}

static struct table gather_calls(const struct analysis *analysis, bool by_site)
{
    struct table table = TABLE_OF(struct calls, count);
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_TALLY); id++) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SITE);
        if (!tally)
            continue;
        struct calls key = {tally->name, by_site ? frame_of(analysis, tally->stack) : 0};
        struct calls *calls = table_upsert(&table, &key, NULL);
        calls->count += value_of(analysis, id, SITE_CALLS);
        calls->bytes += value_of(analysis, id, SITE_BYTES);
        calls->unsized +=
            MAX(value_of(analysis, id, SITE_POSTED) - value_of(analysis, id, SITE_COMPLETED), 0);
        calls->time_us += mpi_site_us(analysis, id);
        calls->has_bytes |= (tally->key & SITE_HAS_BYTES) != 0;
    }
    return table;
}

// clang-format off
#define CALL_FIELDS                                                                   \
    {"function", FIELD_FUNCTION}, {"calls", FIELD_INTEGER}, {"bytes", FIELD_BYTES},   \
    {"time_s", FIELD_SECONDS, "seconds"}, {"percent", FIELD_PERCENT, "share"},        \
    {"mean_bytes", FIELD_BYTES, "each"}, {"unsized", FIELD_INTEGER}
// clang-format on
static const struct field function_fields[] = {CALL_FIELDS, {0}};
static const struct field site_fields[] = {
    CALL_FIELDS,
    {"caller", FIELD_FUNCTION},
    {"module", FIELD_PATH},
    {"file", FIELD_PLACE, "at"},
    {"line", FIELD_INTEGER},
    {"source", FIELD_TEXT},
    {"stale", FIELD_FLAG},
    {0},
};

static double sum_lives_us(const struct analysis *analysis)
{
    AUTO(alloc_free) struct rank_time *ranks = rank_times_measure(analysis);
    double sum_us = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_RANK); id++)
        sum_us += ranks[id].life_us;
    return sum_us;
}

static struct sheet sheet_of_calls(const struct analysis *analysis, bool by_site)
{
    const struct profile *profile = analysis->profile;
    struct sheet sheet = sheet_new(profile, by_site ? site_fields : function_fields);
    AUTO(table_free) struct table table = gather_calls(analysis, by_site);
    double lives_us = table.count ? sum_lives_us(analysis) : 0;
    TABLE_EACH (const struct calls, calls, &table) {
        const struct frame *frame = profile_frame(profile, calls->frame);
        sheet_add(&sheet,
                  (union cell[]){
                      cell_text(profile_string(profile, calls->name)),
                      cell_number(calls->count),
                      cell_number(calls->unsized > 0 && calls->bytes == 0 ? NAN : calls->bytes),
                      cell_seconds(calls->time_us),
                      cell_percent(calls->time_us, lives_us),
                      cell_number(calls->has_bytes && calls->unsized == 0 ? round(calls->bytes / calls->count)
                                                                          : NAN),
                      cell_number(calls->unsized),
                      cell_function(profile, frame->function),
                      cell_module(profile, profile_function(profile, frame->function)->module),
                      cell_file(profile, frame->file),
                      cell_nonzero(frame->line),
                      cell_source(analysis, &sheet, frame),
                      cell_is_stale(profile, frame),
                  });
    }
    sheet_sort(&sheet, "time_s");
    return sheet;
}

struct sheet mpi_functions_sheet(const struct analysis *analysis)
{
    return sheet_of_calls(analysis, false);
}

struct sheet mpi_sites_sheet(const struct analysis *analysis)
{
    return sheet_of_calls(analysis, true);
}

struct histogram {
    uint64_t name;
    double all, counts[SIZE_CLASSES];
};

static int most_messages_first(const void *first, const void *second)
{
    const struct histogram *a = first, *b = second;
    return a->all != b->all ? COMPARE(b->all, a->all) : COMPARE(a->name, b->name);
}

static const struct field size_fields[] = {
    {"function", FIELD_FUNCTION}, {"min_bytes", FIELD_BYTES, "from"},  {"below_bytes", FIELD_BYTES, "below"},
    {"messages", FIELD_INTEGER},  {"percent", FIELD_PERCENT, "share"}, {0},
};

struct sheet mpi_sizes_sheet(const struct analysis *analysis)
{
    AUTO(table_free) struct table histograms = TABLE_OF(struct histogram, all);
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_TALLY); id++) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SIZES);
        struct histogram *histogram =
            tally ? table_upsert(&histograms, &(uint64_t){tally->name}, NULL) : NULL;
        for (size_t i = 0; histogram && i < SIZE_CLASSES; i++) {
            histogram->counts[i] += value_of(analysis, id, i);
            histogram->all += value_of(analysis, id, i);
        }
    }
    vec_sort(histograms.rows, histograms.count, histograms.row_size, most_messages_first);

    struct sheet sheet = sheet_new(analysis->profile, size_fields);
    TABLE_EACH (const struct histogram, histogram, &histograms)
        for (int i = 0; i < SIZE_CLASSES; i++)
            if (histogram->counts[i] > 0)
                sheet_add(&sheet, (union cell[]){
                                      cell_string(analysis->profile, (uint32_t)histogram->name),
                                      cell_number(i ? ldexp(1, i - 1) : 0),
                                      cell_number(i < SIZE_CLASSES - 1 ? ldexp(1, i) : NAN),
                                      cell_number(histogram->counts[i]),
                                      cell_percent(histogram->counts[i], histogram->all),
                                  });
    return sheet;
}

struct pair {
    uint64_t from, to;
    double messages, bytes;
};

static const struct field peer_fields[] = {
    {"from", FIELD_INTEGER},
    {"to", FIELD_INTEGER},
    {"messages", FIELD_INTEGER},
    {"bytes", FIELD_BYTES},
    {"mean_bytes", FIELD_BYTES, "each"},
    {0},
};

struct sheet mpi_peers_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table pairs = TABLE_OF(struct pair, messages);
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_PEER);
        if (!tally || !value_of(analysis, id, PEER_MESSAGES))
            continue;
        struct pair key = {tally->key >> PEER_SENDER_SHIFT, (uint32_t)tally->key};
        struct pair *pair = table_upsert(&pairs, &key, NULL);
        pair->messages += value_of(analysis, id, PEER_MESSAGES);
        pair->bytes += value_of(analysis, id, PEER_BYTES);
    }
    struct sheet sheet = sheet_new(profile, peer_fields);
    TABLE_EACH (const struct pair, pair, &pairs)
        sheet_add(&sheet, (union cell[]){cell_number((double)pair->from), cell_number((double)pair->to),
                                         cell_number(pair->messages), cell_number(pair->bytes),
                                         cell_number(round(pair->bytes / pair->messages))});
    sheet_sort(&sheet, "bytes");
    return sheet;
}
