#include "analysis/regions/counters.h"

#include "core/alloc.h"
#include "core/buffer.h"
#include "hardware/counters/groups.h"

#include <ctype.h>
#include <string.h>

// Each counter has three cells at the end of a row. The last two are for a ratio.
enum { FIGURE, DIVIDEND, DIVISOR, CELLS_OF_COUNTER };

void counted_add(struct counted *counted, const struct analysis *analysis, uint32_t tally)
{
    const char *labels = profile_string(analysis->profile, profile_tally(analysis->profile, tally)->name);
    size_t index = 0;
    while (index < counted->sets.count && counted->sets.items[index].labels != labels)
        index++;
    if (index == PLAN_MAX_COUNTERS)
        return;
    if (index == counted->sets.count)
        VEC_PUSH(&counted->sets, (struct set_sum){labels});
    VEC_PUSH(&counted->tallies, tally);
    for (size_t i = 0; i < EVENTS_FIRST + SET_MAX_EVENTS; i++)
        counted->sets.items[index].of[i] += (double)tallies_get(&analysis->tallies, tally, i);
}

static void counted_free(struct counted *counted)
{
    vec_free(&counted->sets);
    vec_free(&counted->tallies);
}

static struct labels *find_labels(const struct analysis *analysis)
{
    static const enum tally_kind kinds[] = {TALLY_RUN_EVENTS, TALLY_EVENTS, TALLY_UNCOUNTED};
    const struct profile *profile = analysis->profile;
    struct labels *labels = alloc_zeroed(1, sizeof *labels);
    AUTO(alloc_free) bool *is_seen = alloc_zeroed(profile_count(profile, ROW_STRING), sizeof *is_seen);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        TALLIES_EACH (id, &analysis->tallies, kinds[i]) {
            uint32_t name = profile_tally(profile, id)->name;
            if (!is_seen[name])
                labels_add(labels, profile_string(profile, name));
            is_seen[name] = true;
        }
    return labels;
}

// Keys are written as they are, so a label must not need quotes, nor hide a key that is there.
static char *key_for(const char *label, const struct field *fields, size_t count)
{
    char *key = text_copy(label);
    for (char *at = key; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == key || !strchr("_-.:=/+*", *at)))
            *at = '_';
    for (size_t i = 0; i < count; i++)
        if (strcmp(fields[i].key, key) == 0) {
            AUTO(text_free) char *taken = key;
            key = text_format("%s_", taken);
        }
    return key;
}

struct labels *counters_add_columns(struct query *query)
{
    static const enum field_type types[] = {[UNIT_COUNT] = FIELD_COUNT,
                                            [UNIT_SECONDS] = FIELD_DURATION,
                                            [UNIT_RATIO] = FIELD_RATIO,
                                            [UNIT_PERCENT] = FIELD_PERCENT};
    struct labels *labels = find_labels(query->analysis);
    if (query->steps) // it has the columns of the whole run
        return labels;
    size_t count = query->sheet.field_count;
    struct field *all = memcpy(alloc_zeroed(count + labels->count + 1, sizeof *all), query->sheet.fields,
                               count * sizeof *all);
    for (size_t i = 0; i < labels->count; i++, count++) {
        uint16_t cell = (uint16_t)(query->sheet.row_cells + 1 + CELLS_OF_COUNTER * i);
        enum counter_unit unit = labels->items[i].unit;
        enum role role = growth_lack(query->analysis)                 ? ROLE_WHOLE_RUN
                         : unit == UNIT_RATIO || unit == UNIT_PERCENT ? ROLE_RATIO
                                                                      : ROLE_SUM;
        const char *key = sheet_keep(&query->sheet, key_for(labels->items[i].text, all, count)).text;
        all[count] = (struct field){key, types[unit], NULL, role, cell, cell + DIVIDEND, cell + DIVISOR};
    }
    query_set_fields(query, all, CELLS_OF_COUNTER * labels->count);
    return labels;
}

static void add_counts(struct query *query, const struct counted *counted, const struct set_sum *set,
                       const char *label, double *cell, double scale)
{
    size_t place = set_place(set, label);
    if (!query->is_timed) {
        query_add(query, cell, (struct when){0}, set->of[place] * scale);
        return;
    }
    VEC_EACH (id, &counted->tallies)
        if (profile_string(query->profile, profile_tally(query->profile, *id)->name) == set->labels)
            query_add_counter(query, cell, *id, place, scale);
}

// An estimate is scaled up as it is for the whole run.
static void add_figure(struct query *query, const struct counted *counted, struct counter_figure figure,
                       const char *label, double *cells)
{
    const struct set_sum *set = figure.set;
    const struct formula *formula = counter_formulas;
    while (formula->label && strcmp(formula->label, label) != 0)
        formula++;
    if (set_place(set, label) || !formula->label) {
        add_counts(query, counted, set, label, &cells[FIGURE],
                   figure.value / fmax(1, set->of[set_place(set, label)]));
    } else if (formula->kind == FORMULA_DIFFERENCE) {
        double scale = figure.value / fmax(1, set->of[set_place(set, formula->first)] -
                                                  set->of[set_place(set, formula->second)]);
        add_counts(query, counted, set, formula->first, &cells[FIGURE], scale);
        add_counts(query, counted, set, formula->second, &cells[FIGURE], -scale);
    } else {
        add_counts(query, counted, set, formula->first, &cells[DIVIDEND], 1);
        add_counts(query, counted, set, formula->second, &cells[DIVISOR], 1);
    }
}

void counters_emit(struct query *query, const struct labels *labels, struct counted *counted, double calls)
{
    double *row = table_row(&query->rows, table_index(&query->rows, counted));
    double *cells = row + query->sheet.row_cells - CELLS_OF_COUNTER * labels->count;
    counted->percent = NAN;
    for (size_t i = 0; i < labels->count; i++, cells += CELLS_OF_COUNTER) {
        struct counter_figure figure =
            figure_of_counter(counted->sets.items, counted->sets.count, calls, labels->items[i].text);
        if (figure.set)
            counted->percent = fmin(counted->percent, 100 * figure.counted_share);
        if (!figure.set || growth_lack(query->analysis))
            cells[FIGURE] = figure.value;
        else
            add_figure(query, counted, figure, labels->items[i].text, cells);
    }
    counted_free(counted);
}

struct core_row {
    struct core_key {
        uint32_t is_part, rank, cpu_number, padding;
    } key;
    const char *where;
    double rank, core;
    struct counted counted;
};

static void emit_cores(struct query *query)
{
    const struct profile *profile = query->profile;
    AUTO(alloc_free) struct labels *labels = counters_add_columns(query);
    if (!labels->count || analysis_is_narrowed(query->analysis))
        return;
    query->sheet.lack = growth_lack(query->analysis);
    query->sheet.caveat =
        "The row \"whole run\" is of all ranks and cores, but only of the chosen stretch of time.";
    query_row(query, &(struct core_key){0});
    TALLIES_EACH (id, &query->analysis->tallies, TALLY_RUN_EVENTS) {
        const struct tally *tally = profile_tally(profile, id);
        for (uint32_t is_part = 0; is_part <= 1; is_part++) {
            struct core_key key = {true,
                                   profile_rank(profile, rank_of_thread(profile, tally->thread))->number,
                                   region_key_cpu_number(tally->key)};
            struct core_row *row = query_row(query, is_part ? &key : &(struct core_key){0});
            counted_add(&row->counted, query->analysis, id);
        }
    }
    QUERY_EACH (core_row, row, query)
        counters_emit(query, labels, &row->counted, 1);
}

static bool describe_core(struct query *query, void *untyped)
{
    struct core_row *row = untyped;
    uint32_t cpu_number = row->key.cpu_number;
    AUTO(text_free)
    char *whose =
        query->analysis->job.rank_count > 1 ? text_format("rank %u, ", row->key.rank) : text_copy("");
    row->where = row->key.is_part
                     ? sheet_keep(&query->sheet,
                                  text_format(cpu_number ? "%score %u" : "%sany core", whose, cpu_number - 1))
                           .text
                     : "whole run";
    row->rank = row->key.is_part ? (double)row->key.rank : NAN;
    row->core = cpu_number ? cpu_number - 1.0 : NAN;
    return true;
}

static int by_rank_and_core(const void *first, const void *second)
{
    const struct core_key *a = first, *b = second;
    return COMPARE(a->is_part, b->is_part) ?: COMPARE(a->rank, b->rank) ?: COMPARE(a->cpu_number, b->cpu_number);
}

static const struct field core_fields[] = {COLUMN(core_row, where, FIELD_TEXT, ""),
                                           COLUMN(core_row, rank, FIELD_INTEGER),
                                           COLUMN(core_row, core, FIELD_INTEGER),
                                           COUNTED_COLUMN(core_row),
                                           {0}};

const struct table_spec run_counters_table = {
    "counters",
    core_fields,
    TYPED_ROWS(core_row),
    emit_cores,
    describe_core,
    .compare = by_rank_and_core,
    .has_counters = true,
    .views = {{"counters",
               "the whole run's counters, and each core's",
               {{"where"}},
               "The whole run was not counted, or only a part of it is selected: see `sonde --counters`."}},
    .page = {"Regions", "Counters"}};

double run_counter(const struct analysis *analysis, const char *label)
{
    AUTO(counted_free) struct counted counted = {0};
    TALLIES_EACH (id, &analysis->tallies, TALLY_RUN_EVENTS)
        counted_add(&counted, analysis, id);
    return figure_of_counter(counted.sets.items, counted.sets.count, 1, label).value;
}

void counters_add_gaps(const struct analysis *analysis, struct sheet *gaps)
{
    const struct profile *profile = analysis->profile;
    struct buffer lists[PROBLEM_KINDS] = {0};
    AUTO(table_free) struct table seen = SET_OF(uint32_t[2]);
    TALLIES_EACH (id, &analysis->tallies, TALLY_UNCOUNTED) {
        const struct tally *tally = profile_tally(profile, id);
        uint32_t problem = tally->key < PROBLEM_KINDS ? (uint32_t)tally->key : PROBLEM_REFUSED;
        if (table_insert(&seen, (uint32_t[]){tally->name, problem}))
            buffer_format(&lists[problem], lists[problem].size ? ", %s" : "Counts of %s",
                          profile_string(profile, tally->name));
    }
    for (size_t problem = 0; problem < PROBLEM_KINDS; problem++) {
        struct problem_words words = problem_describe(problem);
        if (lists[problem].size)
            sheet_add(gaps, (union cell[]){sheet_keep(gaps, lists[problem].bytes), cell_text(words.why),
                                           cell_text(words.remedy)});
    }
}
