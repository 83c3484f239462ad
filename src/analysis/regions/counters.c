#include "analysis/regions/counters.h"

#include "core/alloc.h"
#include "core/buffer.h"
#include "hardware/counters/groups.h"

#include <ctype.h>
#include <string.h>

// Each counter has three cells at the end of a row. The last two are for a ratio.
enum { FIGURE, DIVIDEND, DIVISOR, CELLS_OF_COUNTER };

struct set_sums {
    VEC(struct set_sum) sets;
};

static void set_sums_add(struct set_sums *sums, const struct analysis *analysis, uint32_t tally)
{
    const char *labels = profile_string(analysis->profile, profile_tally(analysis->profile, tally)->name);
    size_t index = 0;
    while (index < sums->sets.count && sums->sets.items[index].labels != labels)
        index++;
    if (index == PLAN_MAX_COUNTERS)
        return;
    if (index == sums->sets.count)
        VEC_PUSH(&sums->sets, (struct set_sum){labels});
    for (size_t i = 0; i < EVENTS_FIRST + SET_MAX_EVENTS; i++)
        sums->sets.items[index].of[i] += (double)tallies_get(&analysis->tallies, tally, i);
}

static struct labels *find_labels(const struct profile *profile)
{
    struct labels *labels = alloc_zeroed(1, sizeof *labels);
    AUTO(table_free) struct table seen = SET_OF(uint32_t);
    for (int wants_missing = 0; wants_missing <= 1; wants_missing++)
        TABLE_EACH (const struct tally, tally, &profile->tables[ROW_TALLY]) {
            bool is_wanted = wants_missing ? tally->kind == TALLY_UNCOUNTED
                                           : tally->kind == TALLY_EVENTS || tally->kind == TALLY_RUN_EVENTS;
            if (is_wanted && table_insert(&seen, &tally->name))
                labels_add(labels, profile_string(profile, tally->name));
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
    struct labels *labels = find_labels(query->profile);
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
    struct set_sums sums = {0};
    VEC_EACH (id, &counted->tallies)
        set_sums_add(&sums, query->analysis, *id);
    double *row = table_row(&query->rows, table_index(&query->rows, counted));
    double *cells = row + query->sheet.row_cells - CELLS_OF_COUNTER * labels->count;
    counted->percent = NAN;
    for (size_t i = 0; i < labels->count; i++, cells += CELLS_OF_COUNTER) {
        struct counter_figure figure =
            figure_of_counter(sums.sets.items, sums.sets.count, calls, labels->items[i].text);
        if (figure.set)
            counted->percent = fmin(counted->percent, 100 * figure.counted_share);
        if (!figure.set || growth_lack(query->analysis))
            cells[FIGURE] = figure.value;
        else
            add_figure(query, counted, figure, labels->items[i].text, cells);
    }
    vec_free(&sums.sets);
    vec_free(&counted->tallies);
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
    query_row(query, &(struct core_key){0});
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        for (uint32_t is_part = 0; tally->kind == TALLY_RUN_EVENTS && is_part <= 1; is_part++) {
            struct core_key key = {true,
                                   profile_rank(profile, rank_of_thread(profile, tally->thread))->number,
                                   region_key_cpu_number(tally->key)};
            struct core_row *row = query_row(query, is_part ? &key : &(struct core_key){0});
            VEC_PUSH(&row->counted.tallies, id);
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
    struct set_sums sums = {0};
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_TALLY); id++)
        if (profile_tally(analysis->profile, id)->kind == TALLY_RUN_EVENTS)
            set_sums_add(&sums, analysis, id);
    double value = figure_of_counter(sums.sets.items, sums.sets.count, 1, label).value;
    vec_free(&sums.sets);
    return value;
}

void counters_add_gaps(const struct analysis *analysis, struct sheet *gaps)
{
    const struct profile *profile = analysis->profile;
    struct buffer lists[PROBLEM_KINDS] = {0};
    AUTO(table_free) struct table seen = SET_OF(uint32_t[2]);
    TABLE_EACH (const struct tally, tally, &profile->tables[ROW_TALLY]) {
        uint32_t problem = tally->key < PROBLEM_KINDS ? (uint32_t)tally->key : PROBLEM_REFUSED;
        if (tally->kind == TALLY_UNCOUNTED && table_insert(&seen, (uint32_t[]){tally->name, problem}))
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
