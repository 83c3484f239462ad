#include "analysis/sets/sums.h"

#include "analysis/files/files.h"
#include "analysis/findings/findings.h"
#include "analysis/runs/catalogue.h"
#include "analysis/runs/reader.h"
#include "analysis/tables.h"
#include "analysis/threads/waits.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"

#include <ctype.h>
#include <string.h>

enum { MOST_EXACT_RUNS = 100, STRETCHES = 64 };

// Times are whole numbers, so that the order in which threads add them makes no difference.
struct sum {
    uint64_t id;
    const struct table_spec *table;
    uint64_t time_us, runs;
    uint64_t name_hash;
    bool has_many_names;
};

struct finding_sum {
    struct {
        const char *id, *file;
        double line;
    } key;
    struct set_finding_row row;
    uint64_t time_us;
};

struct chosen {
    struct run_row *run;
    size_t weight; // the runs that it stands for; 0 if only its place is wanted
};

struct adder {
    struct run_texts *texts;
    VEC(struct chosen) chosen;
    struct catalogue catalogue;
    pthread_mutex_t lock; // for the rest
    struct table sums, findings;
    uint64_t cpu_us, wall_us;
};

static uint64_t weighted_us(double seconds, size_t weight)
{
    return (uint64_t)fmin(fmax(0, round(1e6 * seconds)), 0x1p48) * weight;
}

static int shortest_first(const void *first, const void *second)
{
    const struct run_row *a = *(struct run_row *const *)first, *b = *(struct run_row *const *)second;
    return COMPARE(fmax(a->figures[RUN_WALL], 0), fmax(b->figures[RUN_WALL], 0))
               ?: strcmp(a->profile, b->profile);
}

// A stretch ends when it has its share of the time, or when its runs grow too unlike.
static void choose_runs(struct adder *adder, const run_list *runs, bool is_exact)
{
    AUTO(vec_free) run_list sorted = {0};
    double share_s = 0;
    VEC_EACH (run, runs) {
        VEC_PUSH(&sorted, *run);
        share_s +=
            is_exact || runs->count <= MOST_EXACT_RUNS ? 0 : fmax((*run)->figures[RUN_WALL], 0) / STRETCHES;
    }
    VEC_SORT(&sorted, shortest_first);
    for (size_t first = 0, end; first < sorted.count; first = end) {
        double first_s = sorted.items[first]->figures[RUN_WALL], sum_s = first_s;
        for (end = first + 1;
             end < sorted.count && sum_s < share_s && sorted.items[end]->figures[RUN_WALL] < 2 * first_s;
             end++)
            sum_s += sorted.items[end]->figures[RUN_WALL];
        for (size_t i = first; i < end; i++) {
            enum run_cause cause = sorted.items[i]->cause;
            size_t weight = i == (first + end) / 2 ? end - first : 0;
            if (weight || (cause && !cause_is_failure(cause) && !cause_is_host(cause)))
                VEC_PUSH(&adder->chosen, (struct chosen){sorted.items[i], weight});
        }
    }
}

// Each task has files of its own, such as in_17.csv.
static char *fold_numbers(const char *name)
{
    char *folded = text_copy(name), *to = folded;
    for (; *name; name++)
        if (!isdigit((unsigned char)*name) || to == folded || to[-1] != '*')
            *to++ = (char)(isdigit((unsigned char)*name) ? '*' : *name);
    *to = 0;
    return folded;
}

struct adding {
    struct adder *adder;
    const struct table_spec *table;
    size_t weight;
    struct table seen;
};

static void add_item(void *context, const struct item *item, double seconds)
{
    struct adding *adding = context;
    struct adder *adder = adding->adder;
    if (seconds <= 0)
        return;
    struct item known = *item;
    AUTO(text_free) char *folded = adding->table == &files_table ? fold_numbers(item->name) : NULL;
    known.identity = folded ? (struct buffer){folded, strlen(folded)} : item->identity;
    uint64_t id = catalogue_enter(&adder->catalogue, adding->table->diff.key, &known, seconds);
    uint64_t name_hash = folded ? hash_bytes(item->name, strlen(item->name)) : 0;
    bool is_new;
    pthread_mutex_lock(&adder->lock);
    struct sum *sum = table_upsert(&adder->sums, &id, &is_new);
    sum->table = adding->table;
    sum->time_us += weighted_us(seconds, adding->weight);
    sum->runs += table_insert(&adding->seen, &id) ? adding->weight : 0;
    sum->has_many_names |= !is_new && sum->name_hash != name_hash;
    sum->name_hash = name_hash;
    pthread_mutex_unlock(&adder->lock);
}

static void add_finding(struct adder *adder, const struct chosen *chosen, const struct finding_row *found)
{
    struct run_texts *texts = adder->texts;
    struct finding_sum key = {
        {found->id, run_keep(texts, found->file ? path_name(found->file) : NULL), fmax(found->line, 0)}};
    pthread_mutex_lock(&adder->lock);
    struct finding_sum *sum = table_upsert(&adder->findings, &key, NULL);
    struct set_finding_row *row = &sum->row;
    double seconds = fmax(found->seconds, 0), runs = row->runs + (double)chosen->weight;
    if (!row->id || seconds > row->example_s ||
        (seconds == row->example_s && strverscmp(chosen->run->profile, row->example) < 0))
        *row = (struct set_finding_row){found->id,
                                        run_keep(texts, found->text),
                                        run_keep(texts, found->advice),
                                        run_keep(texts, found->file),
                                        found->line,
                                        .example = chosen->run->profile,
                                        seconds};
    row->runs = runs;
    sum->time_us += weighted_us(seconds, chosen->weight);
    pthread_mutex_unlock(&adder->lock);
}

static bool is_added_up(const struct table_spec *table)
{
    return table->diff.key && table->diff.measure < MEASURE_BYTES;
}

bool sums_cover(const struct table_spec *table, const struct view *view)
{
    return view == table->views && (is_added_up(table) || table == &findings_table);
}

// The set's own request fits all its runs, which one run's need not.
static bool repeats_request(const struct finding_row *found, const struct run_row *run)
{
    return strcmp(found->id, "allocation") == 0 || (run->asked.cpus && strcmp(found->id, "idle-cores") == 0);
}

static void add_run(void *context, size_t index, const struct analysis *analysis, const char *problem)
{
    struct adder *adder = context;
    const struct chosen *chosen = &adder->chosen.items[index];
    if (problem) // it has been removed meanwhile
        return;
    if (!cause_is_failure(chosen->run->cause))
        run_find_place(chosen->run, adder->texts, analysis);
    if (!chosen->weight)
        return;
    AUTO(matching_free) struct matching matching = matching_among_runs(analysis);
    TABLES_EACH (table) {
        struct adding adding = {adder, table, chosen->weight, SET_OF(uint64_t)};
        if (is_added_up(table))
            items_visit(&matching, table, add_item, &adding);
        table_free(&adding.seen);
    }
    AUTO(sheet_free) struct sheet findings = query_run(analysis, &findings_table);
    SHEET_EACH (finding_row, found, &findings)
        if (!repeats_request(found, chosen->run))
            add_finding(adder, chosen, found);
    pthread_mutex_lock(&adder->lock);
    adder->cpu_us += weighted_us(analysis->cpu_us / 1e6, chosen->weight);
    adder->wall_us += weighted_us(analysis->job.rank_wall_us / 1e6, chosen->weight);
    pthread_mutex_unlock(&adder->lock);
}

static int by_name(const void *first, const void *second)
{
    const struct sum_row *a = first, *b = second;
    return strcmp(a->name ?: "", b->name ?: "") ?: strcmp(a->file ?: "", b->file ?: "") ?: COMPARE(a->line, b->line);
}

static struct sheet sheet_of_sums(const struct adder *adder, const struct table_spec *table)
{
    static const struct field fields[] = {COLUMN(sum_row, name, FIELD_FUNCTION),
                                          COLUMN(sum_row, file, FIELD_PLACE),
                                          COLUMN(sum_row, line, FIELD_INTEGER),
                                          COLUMN(sum_row, source, FIELD_TEXT),
                                          COLUMN(sum_row, time_s, FIELD_SECONDS, "seconds"),
                                          COLUMN(sum_row, percent, FIELD_PERCENT, "share"),
                                          COLUMN(sum_row, runs, FIELD_COUNT),
                                          {0}};
    struct sheet sheet = SHEET_OF(sum_row, NULL, fields);
    double whole_us = (double)(table->diff.measure == MEASURE_SAMPLES ? adder->cpu_us : adder->wall_us);
    if (table == &waits_table) // threads wait side by side, so their time is no share of a run's
        whole_us = 0;
    TABLE_EACH (const struct sum, sum, &adder->sums) {
        if (sum->table != table)
            continue;
        const struct catalogue_entry *entry = catalogue_find(&adder->catalogue, sum->id);
        AUTO(text_free) char *folded = sum->has_many_names ? fold_numbers(entry->name) : NULL;
        sheet_add(&sheet,
                  &(struct sum_row){run_keep(adder->texts, folded ?: entry->name),
                                    run_keep(adder->texts, entry->file), entry->line,
                                    run_keep(adder->texts, entry->source), (double)sum->time_us / 1e6,
                                    cell_percent((double)sum->time_us, whole_us).number, (double)sum->runs});
    }
    sheet_order(&sheet, (const uint16_t[2]){CELL(sum_row, time_s)}, by_name);
    return sheet;
}

static int by_id(const void *first, const void *second)
{
    const struct set_finding_row *a = first, *b = second;
    return strcmp(a->id, b->id) ?: strcmp(a->file ?: "", b->file ?: "") ?: COMPARE(a->line, b->line);
}

static struct sheet sheet_of_findings(const struct adder *adder)
{
    static const struct field fields[] = {COLUMN(set_finding_row, id, FIELD_TEXT),
                                          COLUMN(set_finding_row, text, FIELD_TEXT),
                                          COLUMN(set_finding_row, seconds, FIELD_SECONDS),
                                          COLUMN(set_finding_row, file, FIELD_PLACE),
                                          COLUMN(set_finding_row, line, FIELD_INTEGER),
                                          COLUMN(set_finding_row, advice, FIELD_TEXT),
                                          COLUMN(set_finding_row, runs, FIELD_COUNT),
                                          COLUMN(set_finding_row, example, FIELD_TEXT),
                                          {0}};
    struct sheet sheet = SHEET_OF(set_finding_row, NULL, fields);
    TABLE_EACH (struct finding_sum, sum, &adder->findings) {
        sum->row.seconds = cell_nonzero((double)sum->time_us / 1e6).number;
        sheet_add(&sheet, &sum->row);
    }
    sheet_order(&sheet, (const uint16_t[2]){CELL(set_finding_row, seconds), CELL(set_finding_row, runs)},
                by_id);
    return sheet;
}

struct sums sums_measure(const run_list *runs, struct run_texts *texts, const struct selection *selection,
                         bool is_exact)
{
    struct adder adder = {texts,
                          {0},
                          catalogue_new(),
                          PTHREAD_MUTEX_INITIALIZER,
                          TABLE_OF(struct sum, table),
                          TABLE_OF(struct finding_sum, row)};
    choose_runs(&adder, runs, is_exact);
    struct sums sums = {0};
    AUTO(vec_free) VEC(char *) paths = {0};
    VEC_EACH (chosen, &adder.chosen) {
        VEC_PUSH(&paths, (char *)chosen->run->profile);
        sums.runs_read += chosen->weight > 0;
    }
    runs_read(paths.items, paths.count, selection, add_run, &adder);
    TABLES_EACH (table)
        if (is_added_up(table))
            VEC_PUSH(&sums.tables, (struct sum_table){table, sheet_of_sums(&adder, table)});
    sums.findings = sheet_of_findings(&adder);
    vec_free(&adder.chosen);
    catalogue_free(&adder.catalogue);
    table_free(&adder.sums);
    table_free(&adder.findings);
    return sums;
}

void sums_free(struct sums *sums)
{
    VEC_EACH (table, &sums->tables)
        sheet_free(&table->sheet);
    vec_free(&sums->tables);
    sheet_free(&sums->findings);
}

const struct sheet *sums_sheet(const struct sums *sums, const struct table_spec *table)
{
    VEC_EACH (sum, &sums->tables)
        if (sum->spec == table)
            return &sum->sheet;
    return table == &findings_table ? &sums->findings : NULL;
}
