#include "analysis/diff/comparison.h"

#include "analysis/diff/item.h"
#include "analysis/diff/noise.h"
#include "analysis/job/resources.h"
#include "analysis/tables.h"
#include "core/alloc.h"

// The steps in which each measure is made, as standard deviations.
#define CLOCK_STEP_S 0.0005
#define POLL_STEP_S 0.03
#define MEMORY_STEP_BYTES 200e3
#define DRAWN_STEP_BYTES 1e6
#define DRAWN_STEP_SHARE 0.015 // of the peak

// One thing in all the runs. Its texts are those of the latest run that has it.
struct entry {
    uint32_t name, file, source; // strings of `names`
    double line;
    double value, largest; // in the present run: the sum of its rows, and the one that describes it
    struct repeats sides[2];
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

static void enter(void *context, const struct item *item, double value)
{
    struct ledger *ledger = context;
    uint32_t index = profile_intern_bytes(ledger->identities, item->identity.bytes, item->identity.size);
    while (ledger->entries.count <= index)
        VEC_PUSH(&ledger->entries, (struct entry){0});
    struct entry *entry = &ledger->entries.items[index];
    entry->value += value;
    if (value < entry->largest)
        return;
    entry->largest = value;
    entry->name = item_intern_name(item, ledger->names);
    entry->file = profile_intern(ledger->names, item->file);
    entry->source = profile_intern(ledger->names, item->source);
    entry->line = item->line;
}

static double step_of(const struct diff_spec *topic, const struct analysis *run)
{
    static const double steps[] = {
        [MEASURE_CLOCK] = CLOCK_STEP_S, [MEASURE_POLLS] = POLL_STEP_S, [MEASURE_BYTES] = MEMORY_STEP_BYTES};
    if (topic->measure == MEASURE_DRAWN_BYTES)
        return fmax(DRAWN_STEP_BYTES, DRAWN_STEP_SHARE * memory_range(run).max);
    if (topic->measure != MEASURE_SAMPLES)
        return steps[topic->measure];
    return analysis_sample_us(run) / 1e6;
}

static const struct diff_spec totals[TOTAL_TOPICS] = {
    [TOPIC_WALL] = {"wall", "Wall time", .measure = MEASURE_CLOCK, .weight = 15},
    [TOPIC_CPU] = {"cpu", "CPU time", .measure = MEASURE_CLOCK, .weight = 4},
    [TOPIC_MEMORY] = {"memory", "Peak memory", .measure = MEASURE_BYTES, .weight = 2},
};

static void enter_total(struct ledger *ledger, const struct diff_spec *total, const struct analysis *run,
                        int side)
{
    const double values[TOTAL_TOPICS] = {run->job.wall_us / 1e6,
                                         (run->job.usage.user_us + run->job.usage.system_us) / 1e6,
                                         memory_range(run).max};
    double value = values[total - totals];
    ledger->is_unknown[side] |= isnan(value);
    if (!isnan(value))
        enter(ledger, &(struct item){.name = total->title, .line = NAN}, value);
}

static void enter_run(struct ledger *ledger, const struct topic *topic, const struct matching *matching,
                      int side)
{
    if (topic->table)
        items_visit(matching, topic->table, enter, ledger);
    else
        enter_total(ledger, topic->spec, matching->analysis, side);
    double whole = 0;
    VEC_EACH (entry, &ledger->entries)
        whole += entry->value;
    double step = step_of(topic->spec, matching->analysis);
    ledger->is_unknown[side] |= topic->spec->measure == MEASURE_DRAWN_BYTES && whole == 0;
    bool is_drawn = topic->spec->measure == MEASURE_SAMPLES || topic->spec->measure == MEASURE_POLLS;
    ledger->least_variance[side] += step * step;
    VEC_EACH (entry, &ledger->entries) {
        double binomial_variance =
            is_drawn && whole > 0 ? entry->value * step * (1 - entry->value / whole) : 0;
        repeats_add(&entry->sides[side], entry->value, binomial_variance);
        entry->value = entry->largest = 0;
    }
}

// The topic's chance of a false alarm is shared among its rows by their size, so that a thousand trifles do
// not blunt the test of the hot spot.
static void weigh_entries(struct ledger *ledger, double topic_chance, struct noise *noise)
{
    double whole = 0;
    VEC_EACH (entry, &ledger->entries)
        whole += entry->sides[0].sum + entry->sides[1].sum;
    VEC_EACH (entry, &ledger->entries) {
        struct repeats *sides = entry->sides;
        for (int side = 0; side < 2; side++) {
            sides[side].sampling_variance += ledger->least_variance[side];
            sides[side].sum = ledger->is_unknown[side] ? NAN : sides[side].sum;
        }
        entry->difference = sides[1].sum / (double)noise->runs[1] - sides[0].sum / (double)noise->runs[0];
        double chance = topic_chance * (whole > 0 ? (sides[0].sum + sides[1].sum) / whole : 1);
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

static void compare_topic(struct topic *topic, double chance, const struct side sides[2],
                          const struct matching *matchings)
{
    struct sheet *sheet = &topic->changes;
    AUTO(ledger_free) struct ledger ledger = {profile_new(), profile_new()};
    for (size_t run = 0; run < sides[0].count + sides[1].count; run++)
        enter_run(&ledger, topic, &matchings[run], run >= sides[0].count);
    struct noise noise = {{sides[0].count, sides[1].count}};
    weigh_entries(&ledger, chance, &noise);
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
    COLUMN(diff_outcome, verdict, FIELD_TEXT),
    COLUMN(diff_outcome, speedup, FIELD_SECONDS),
    COLUMN(diff_outcome, speedup_low, FIELD_SECONDS),
    COLUMN(diff_outcome, speedup_high, FIELD_SECONDS),
    COLUMN(diff_outcome, before_runs, FIELD_INTEGER),
    COLUMN(diff_outcome, after_runs, FIELD_INTEGER),
    COLUMN(diff_outcome, cause_table, FIELD_TEXT),
    COLUMN(diff_outcome, cause_row, FIELD_INTEGER),
    {0},
};

// The largest real change that goes the way of the wall time's, if it is at least a part of that.
static void find_cause(const struct comparison *comparison, double difference_s, struct diff_outcome *outcome)
{
    static const double least_part = 0.2;
    double largest = 0;
    VEC_EACH (topic, &comparison->topics)
        for (size_t row = 0;
             topic->spec->can_be_cause && topic_says_something(topic) && row < topic->changes.row_count;
             row++) {
            const union cell *change = sheet_row(&topic->changes, row);
            double part = change[CHANGE_DIFFERENCE].number / difference_s;
            double merit = topic->spec->is_coarse ? part / 2 : part;
            if (change[CHANGE_IS_REAL].number == 0 || part <= least_part || merit <= largest * (1 + 1e-9))
                continue;
            largest = merit;
            outcome->cause = topic;
            outcome->cause_table = topic->spec->key;
            outcome->cause_row = (double)row;
        }
}

static struct sheet outcome_sheet(const struct comparison *comparison, const struct side sides[2])
{
    struct diff_outcome outcome = {
        NULL, NAN, NAN, NAN, (double)sides[0].count, (double)sides[1].count, .cause_row = NAN};
    const struct sheet *table = &comparison->topics.items[TOPIC_WALL].changes;
    const union cell *wall = table->row_count ? sheet_row(table, 0) : NULL;
    if (wall && wall[CHANGE_VERDICT].text) {
        double before = wall[CHANGE_BEFORE].number, after = wall[CHANGE_AFTER].number;
        // Noise grows with the time, so each side has its share of the bar. The range holds 1 just when the
        // change is in the noise.
        double slack = fmin(wall[CHANGE_BAR].number / (before + after), 1);
        bool is_change = wall[CHANGE_IS_REAL].number != 0;
        outcome.verdict = !is_change ? "noise" : after < before ? "faster" : "slower";
        outcome.speedup = before / after;
        outcome.speedup_low = before / after * (1 - slack) / (1 + slack);
        outcome.speedup_high = before / after * (1 + slack) / (1 - slack);
        if (is_change)
            find_cause(comparison, after - before, &outcome);
    }
    return sheet_of_row(NULL, outcome_fields, &outcome, sizeof outcome);
}

// After the totals, the tables with the most weight come first. Returns the sum of the weights.
static double list_topics(struct comparison *comparison)
{
    for (size_t i = 0; i < TOTAL_TOPICS; i++)
        VEC_PUSH(&comparison->topics, (struct topic){&totals[i]});
    TABLES_EACH (table) {
        if (!table->diff.key)
            continue;
        size_t at = VEC_PUSH(&comparison->topics, (struct topic){0});
        for (; at > TOTAL_TOPICS && comparison->topics.items[at - 1].spec->weight < table->diff.weight; at--)
            comparison->topics.items[at] = comparison->topics.items[at - 1];
        comparison->topics.items[at] = (struct topic){&table->diff, table};
    }
    double weights = 0;
    VEC_EACH (topic, &comparison->topics)
        weights += topic->spec->weight;
    return weights;
}

struct comparison comparison_new(const struct side sides[2])
{
    static const double false_alarm_chance = 0.05; // in any row of any topic
    struct comparison comparison = {0};
    bool are_related = programs_are_related(sides[0].runs[0], sides[1].runs[0]);
    comparison.warnings = likeness_sheet(sides, are_related, &comparison.is_sound);
    bool by_text = sides[0].runs[0]->source_lines.count && sides[1].runs[0]->source_lines.count;
    AUTO(table_free) struct table homes_before = SET_OF(uint64_t), homes_after = SET_OF(uint64_t);
    AUTO(vec_free) VEC(struct matching) matchings = {0};
    for (int side = 0; side < 2; side++)
        for (size_t run = 0; run < sides[side].count; run++) {
            homes_add(side ? &homes_after : &homes_before, sides[side].runs[run]->profile);
            VEC_PUSH(&matchings,
                     matching_new(sides[side].runs[run], by_text, side ? &homes_before : &homes_after));
        }
    double weights = list_topics(&comparison);
    VEC_EACH (topic, &comparison.topics) {
        topic->changes = sheet_new(NULL, topic->spec->measure >= MEASURE_BYTES ? memory_fields : time_fields);
        if (are_related || !topic->table)
            compare_topic(topic, false_alarm_chance * topic->spec->weight / weights, sides, matchings.items);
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
    VEC_EACH (topic, &comparison->topics)
        sheet_free(&topic->changes);
    vec_free(&comparison->topics);
}
