#include "profile/import.h"

#include "core/alloc.h"
#include "profile/schema.h"

#include <string.h>

struct importer importer_new(struct profile *profile)
{
    struct importer importer = {.profile = profile};
    for (int kind = 0; kind < ROW_KINDS; kind++)
        if (schemas[kind].is_definition)
            VEC_PUSH(&importer.ids[kind], 0);
    return importer;
}

void importer_free(struct importer *importer)
{
    for (int kind = 0; kind < ROW_KINDS; kind++)
        vec_free(&importer->ids[kind]);
}

void importer_add_string(struct importer *importer, const void *bytes, size_t size)
{
    VEC_PUSH(&importer->ids[ROW_STRING], profile_intern_bytes(importer->profile, bytes, size));
}

static struct error *translate(const struct importer *importer, const struct schema *schema, char *rows,
                               size_t count)
{
    const char *end = rows + count * schema->row_size;
    for (uint32_t i = 0; i < schema->column_count; i++) {
        const struct column column = schema->columns[i];
        const uint32_t *ids = importer->ids[column.refers_to].items;
        size_t id_count = importer->ids[column.refers_to].count;
        for (char *row = rows; column.refers_to && row < end; row += schema->row_size) {
            uint64_t id = column_get(&column, row);
            if (id >= id_count)
                return error_new("a %s refers to a %s that is not there", schema->name,
                                 schemas[column.refers_to].name);
            column_set(&column, row, ids[id]);
        }
    }
    return NULL;
}

// Every rank has its copy of these, and one will do.
static void add_once(struct profile *profile, enum row_kind kind, const void *row)
{
    table_upsert(&profile->tables[kind], row, NULL);
}

static void renumber(struct profile *profile, enum row_kind kind, const void *row)
{
    (void)kind;
    const struct renumbering *change = row;
    if (!change->rank)
        return;
    struct rank *rank = table_row(&profile->tables[ROW_RANK], change->rank);
    rank->number = change->number;
    rank->size = change->size;
}

static void take_merging(struct profile *profile, enum row_kind kind, const void *row)
{
    const struct merging *merging = row;
    const char *problems = profile_string(profile, merging->problems);
    for (size_t at = 0; at < profile_string_size(profile, merging->problems); at += strlen(problems + at) + 1)
        VEC_PUSH(&profile->problems, text_copy(problems + at));
    profile->is_folded = true;
    profile_add(profile, kind, row);
}

static void (*const fact_takers[ROW_KINDS])(struct profile *profile, enum row_kind kind, const void *row) = {
    [ROW_SOURCE] = add_once,
    [ROW_CODE] = add_once,
    [ROW_RENUMBERING] = renumber,
    [ROW_MERGING] = take_merging,
};

static void append_all(struct table *table, const void *rows, size_t count)
{
    table->rows = vec_grow(table->rows, &table->capacity, table->count + count, table->row_size);
    memcpy(table_row(table, table->count), rows, count * table->row_size);
    table->count += (uint32_t)count;
}

// A definition may refer to the one before it, so they are translated one by one.
static struct error *define_each(struct importer *importer, enum row_kind kind, char *rows, size_t count)
{
    const struct schema *schema = &schemas[kind];
    for (size_t i = 0; i < count; i++) {
        char *row = rows + i * schema->row_size;
        // The first file keeps its ids, so its rows are their own keys.
        if (i + TABLE_LOOKAHEAD < count)
            table_expect(&importer->profile->tables[kind], row + (size_t)TABLE_LOOKAHEAD * schema->row_size);
        struct error *err = translate(importer, schema, row, 1);
        if (err)
            return err;
        VEC_PUSH(&importer->ids[kind], profile_define(importer->profile, kind, row));
    }
    return NULL;
}

struct error *importer_add(struct importer *importer, enum row_kind kind, void *rows, size_t count)
{
    const struct schema *schema = &schemas[kind];
    // No other rank has the same tally, and ranks have more of them than of anything else, so they get no
    // index.
    if (schema->is_definition && kind != ROW_TALLY)
        return define_each(importer, kind, rows, count);
    struct error *err = translate(importer, schema, rows, count);
    if (err || !count)
        return err;
    struct table *table = &importer->profile->tables[kind];
    for (size_t i = 0; kind == ROW_TALLY && i < count; i++)
        VEC_PUSH(&importer->ids[kind], table->count + (uint32_t)i);
    for (size_t i = 0; fact_takers[kind] && i < count; i++)
        fact_takers[kind](importer->profile, kind, (char *)rows + i * schema->row_size);
    if (!fact_takers[kind])
        append_all(table, rows, count);
    return NULL;
}

void profile_absorb(struct profile *whole, struct profile **part)
{
    AUTO(importer_free) struct importer importer = importer_new(whole);
    for (uint32_t id = 1; id < profile_count(*part, ROW_STRING); id++)
        importer_add_string(&importer, profile_string(*part, id), profile_string_size(*part, id));
    // Definitions go first, and their first row is "none". Ids that are in a profile cannot be wrong.
    for (uint32_t first = 2; first-- > 0;) {
        for (int kind = ROW_STRING + 1; kind < ROW_KINDS; kind++) {
            struct table *table = &(*part)->tables[kind];
            if (schemas[kind].is_definition == first && table->count > first)
                (void)importer_add(&importer, kind, table_row(table, first), table->count - first);
        }
    }
    VEC_EACH (rank, &(*part)->live_ranks)
        VEC_PUSH(&whole->live_ranks, importer.ids[ROW_RANK].items[*rank]);
    VEC_EACH (problem, &(*part)->problems)
        VEC_PUSH(&whole->problems, *problem);
    (*part)->problems.count = 0;
    profile_free(part);
}
