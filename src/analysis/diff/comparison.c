#include "analysis/diff/comparison.h"

#include "analysis/diff/noise.h"
#include "core/alloc.h"

#include <string.h>

// The steps in which each measure is made, as standard deviations.
#define CLOCK_STEP_S 0.0005
#define POLL_STEP_S 0.03
#define MEMORY_STEP_BYTES 200e3

// One thing in all the runs. Its texts are those of the latest run that has it.
struct entry {
    uint32_t name, file, source; // strings of `names`
    double line;
    double value, largest; // in the present run: the sum of its rows, and the one that describes it
    struct series sides[2];
    double difference, bar;
};

struct ledger {
    struct profile *names, *identities; // used as sets of strings; an identity's id is its entry's index
    VEC(struct entry) entries;
    double least_variance[2]; // of every entry, summed over the runs
    bool is_unknown[2];
};

static void ledger_free(struct ledger *ledger)
{
    profile_free(&ledger->names);
    profile_free(&ledger->identities);
    vec_free(&ledger->entries);
}

static void enter(struct ledger *ledger, const struct item *item)
{
    uint32_t index = profile_intern_bytes(ledger->identities, item->identity.bytes, item->identity.size);
    while (ledger->entries.count <= index)
        VEC_PUSH(&ledger->entries, (struct entry){0});
    struct entry *entry = &ledger->entries.items[index];
    entry->value += item->value;
    if (item->value < entry->largest)
        return;
    entry->largest = item->value;
    AUTO(text_free)
    char *nested = item->parent ? text_format("%s / %s", item->parent, item->name ?: "") : NULL;
    entry->name = profile_intern(ledger->names, nested ? nested : item->name);
    entry->file = profile_intern(ledger->names, item->file);
    entry->source = profile_intern(ledger->names, item->source);
    entry->line = item->line;
}

static double step_of(const struct topic *topic, const struct analysis *run)
{
    static const double steps[] = {
        [MEASURE_CLOCK] = CLOCK_STEP_S, [MEASURE_POLLS] = POLL_STEP_S, [MEASURE_BYTES] = MEMORY_STEP_BYTES};
    if (topic->measure != MEASURE_SAMPLES)
        return steps[topic->measure];
    return fmax(run->sample_count ? run->sampled_us / (double)run->sample_count : 0,
                run->job.first_rank->period_us) /
           1e6;
}

static void enter_run(struct ledger *ledger, const struct topic *topic, const struct matching *matching,
                      int side)
{
    AUTO(sheet_free) struct sheet sheet = topic->build(matching->analysis);
    AUTO(buffer_free) struct buffer identity = {0};
    double whole = 0, step = step_of(topic, matching->analysis);
    for (size_t row = 0; row < sheet.row_count; row++) {
        buffer_truncate(&identity, 0);
        struct item item = {identity, .line = NAN};
        topic->describe(matching, &sheet, row, &item);
        identity = item.identity;
        ledger->is_unknown[side] |= topic < &topics[TOPIC_FUNCTIONS] && isnan(item.value);
        if (isnan(item.value))
            continue;
        enter(ledger, &item);
        whole += item.value;
    }
    bool is_drawn = topic->measure == MEASURE_SAMPLES || topic->measure == MEASURE_POLLS;
    ledger->least_variance[side] += step * step;
    VEC_EACH (entry, &ledger->entries) {
        double binomial_variance =
            is_drawn && whole > 0 ? entry->value * step * (1 - entry->value / whole) : 0;
        series_add(&entry->sides[side], entry->value, binomial_variance);
        entry->value = entry->largest = 0;
    }
}

// The topic's chance of a false alarm is shared among its rows by their size, so that a thousand trifles do
// not blunt the test of the hot spot.
static void weigh_entries(struct ledger *ledger, const struct topic *topic, struct noise *noise)
{
    double whole = 0;
    VEC_EACH (entry, &ledger->entries)
        whole += entry->sides[0].sum + entry->sides[1].sum;
    VEC_EACH (entry, &ledger->entries) {
        struct series *sides = entry->sides;
        for (int side = 0; side < 2; side++) {
            sides[side].sampling_variance += ledger->least_variance[side];
            sides[side].sum = ledger->is_unknown[side] ? NAN : sides[side].sum;
        }
        entry->difference = sides[1].sum / (double)noise->runs[1] - sides[0].sum / (double)noise->runs[0];
        double chance = topic->chance * (whole > 0 ? (sides[0].sum + sides[1].sum) / whole : 1);
        entry->bar = isnan(entry->difference) ? NAN : noise_bar(noise, sides, chance);
    }
}

static bool is_real(const struct entry *entry)
{
    return fabs(entry->difference) > entry->bar;
}

static int most_telling_first(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    if (is_real(a) != is_real(b))
        return COMPARE(is_real(b), is_real(a));
    int by_size = COMPARE(fabs(b->difference), fabs(a->difference));
    return by_size ? by_size : a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->source, b->source);
}

static const char *verdict_of(const struct entry *entry)
{
    if (!is_real(entry))
        return isnan(entry->difference) ? NULL : "noise";
    if (entry->difference > 0)
        return entry->sides[0].sum > 0 ? "more" : "new";
    return entry->sides[1].sum > 0 ? "less" : "gone";
}

// clang-format off
#define FIELDS_IN(unit, type)                                                                             \
    {{"name", FIELD_FUNCTION}, {"file", FIELD_PLACE}, {"line", FIELD_INTEGER}, {"source", FIELD_TEXT},    \
     {"before_" unit, type}, {"after_" unit, type}, {"change_" unit, type}, {"error_" unit, type},        \
     {"change_percent", FIELD_PERCENT}, {"significant", FIELD_FLAG}, {"verdict", FIELD_TEXT}, {0}}
// clang-format on
static const struct field time_fields[] = FIELDS_IN("s", FIELD_SECONDS);
static const struct field memory_fields[] = FIELDS_IN("bytes", FIELD_BYTES);

static union cell cell_copy(struct sheet *sheet, const struct profile *names, uint32_t id)
{
    return sheet_keep(sheet, id ? text_copy(profile_string(names, id)) : NULL);
}

static void compare_topic(const struct topic *topic, const struct side sides[2],
                          const struct matching *matchings, struct sheet *sheet)
{
    AUTO(ledger_free) struct ledger ledger = {profile_new(), profile_new()};
    for (size_t run = 0; run < sides[0].count + sides[1].count; run++)
        enter_run(&ledger, topic, &matchings[run], run >= sides[0].count);
    struct noise noise = {{sides[0].count, sides[1].count}};
    weigh_entries(&ledger, topic, &noise);
    VEC_SORT(&ledger.entries, most_telling_first);
    VEC_EACH (entry, &ledger.entries) {
        double before = entry->sides[0].sum / (double)sides[0].count;
        if (entry->name)
            sheet_add(sheet, (union cell[CHANGE_FIELDS]){
                                 cell_copy(sheet, ledger.names, entry->name),
                                 cell_copy(sheet, ledger.names, entry->file),
                                 cell_number(entry->line),
                                 cell_copy(sheet, ledger.names, entry->source),
                                 cell_number(before),
                                 cell_number(entry->sides[1].sum / (double)sides[1].count),
                                 cell_number(entry->difference),
                                 cell_number(entry->bar),
                                 cell_percent(entry->difference, before),
                                 cell_number(is_real(entry)),
                                 cell_text(verdict_of(entry)),
                             });
    }
}

static const struct field outcome_fields[] = {
    {"verdict", FIELD_TEXT},         {"speedup", FIELD_SECONDS},     {"speedup_low", FIELD_SECONDS},
    {"speedup_high", FIELD_SECONDS}, {"before_runs", FIELD_INTEGER}, {"after_runs", FIELD_INTEGER},
    {"cause_table", FIELD_TEXT},     {"cause_row", FIELD_INTEGER},   {0},
};

// The largest real change that goes the way of the wall time's, if it is at least a part of that.
static void find_cause(const struct comparison *comparison, double difference_s, union cell cause[2])
{
    double largest = 0.2;
    for (size_t topic = 0; topic < TOPIC_COUNT; topic++)
        for (size_t row = 0; topics[topic].can_be_cause && row < comparison->tables[topic].row_count; row++) {
            const union cell *change = sheet_row(&comparison->tables[topic], row);
            double part = change[CHANGE_DIFFERENCE].number / difference_s;
            if (change[CHANGE_IS_REAL].number == 0 || part <= largest)
                continue;
            largest = part;
            cause[0] = cell_text(topics[topic].key);
            cause[1] = cell_number((double)row);
        }
}

static struct sheet outcome_sheet(const struct comparison *comparison, const struct side sides[2])
{
    union cell cells[] = {cell_text(NULL),
                          cell_number(NAN),
                          cell_number(NAN),
                          cell_number(NAN),
                          cell_number((double)sides[0].count),
                          cell_number((double)sides[1].count),
                          cell_text(NULL),
                          cell_number(NAN)};
    const struct sheet *table = &comparison->tables[TOPIC_WALL];
    const union cell *wall = table->row_count ? sheet_row(table, 0) : NULL;
    if (wall && wall[CHANGE_VERDICT].text) {
        double before = wall[CHANGE_BEFORE].number, after = wall[CHANGE_AFTER].number;
        // Noise grows with the time, so each side has its share of the bar. The range holds 1 just when the
        // change is in the noise.
        double slack = fmin(wall[CHANGE_BAR].number / (before + after), 1);
        bool is_change = wall[CHANGE_IS_REAL].number != 0;
        cells[0] = cell_text(!is_change ? "noise" : after < before ? "faster" : "slower");
        cells[1] = cell_number(before / after);
        cells[2] = cell_number(before / after * (1 - slack) / (1 + slack));
        cells[3] = cell_number(before / after * (1 + slack) / (1 - slack));
        if (is_change)
            find_cause(comparison, after - before, &cells[6]);
    }
    struct sheet sheet = sheet_new(NULL, outcome_fields);
    sheet_add(&sheet, cells);
    return sheet;
}

struct comparison comparison_new(const struct side sides[2])
{
    struct comparison comparison = {0};
    bool are_related = programs_are_related(sides[0].runs[0], sides[1].runs[0]);
    comparison.warnings = likeness_sheet(sides, are_related, &comparison.is_sound);
    bool by_text = sides[0].runs[0]->source_lines.count && sides[1].runs[0]->source_lines.count;
    AUTO(vec_free) VEC(struct matching) matchings = {0};
    for (int side = 0; side < 2; side++)
        for (size_t run = 0; run < sides[side].count; run++)
            VEC_PUSH(&matchings, matching_new(sides[side].runs[run], by_text));
    for (size_t i = 0; i < TOPIC_COUNT; i++) {
        comparison.tables[i] =
            sheet_new(NULL, topics[i].measure == MEASURE_BYTES ? memory_fields : time_fields);
        if (are_related || i < TOPIC_FUNCTIONS)
            compare_topic(&topics[i], sides, matchings.items, &comparison.tables[i]);
    }
    VEC_EACH (matching, &matchings)
        matching_free(matching);
    comparison.outcome = outcome_sheet(&comparison, sides);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    sheet_free(&comparison->outcome);
    sheet_free(&comparison->warnings);
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        sheet_free(&comparison->tables[i]);
}
