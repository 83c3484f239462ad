#include "profile/narrow.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "profile/rank_list.h"
#include "profile/schema.h"

#include <stdlib.h>

// By kind, each definition's new id, or 0 if it is dropped; null for a kind that belongs to no rank.
typedef uint32_t *new_ids[ROW_KINDS];

static bool belongs_to_ranks(const new_ids ids, enum row_kind kind)
{
    for (uint32_t i = 0; i < schemas[kind].column_count; i++)
        if (ids[schemas[kind].columns[i].refers_to])
            return true;
    return false;
}

// False if the row refers to something that is dropped.
static bool renumber(const new_ids ids, enum row_kind kind, void *row)
{
    for (uint32_t i = 0; i < schemas[kind].column_count; i++) {
        const struct column *column = &schemas[kind].columns[i];
        uint64_t id = ids[column->refers_to] ? column_get(column, row) : 0;
        if (id && !ids[column->refers_to][id])
            return false;
        if (id)
            column_set(column, row, ids[column->refers_to][id]);
    }
    return true;
}

static void narrow_table(struct profile *profile, new_ids ids, enum row_kind kind,
                         const struct rank_list *list)
{
    AUTO(table_free) struct table old = profile->tables[kind];
    profile->tables[kind] = (struct table){.row_size = old.row_size, .key_size = old.key_size};
    bool is_definition = schemas[kind].is_definition;
    if (is_definition) {
        ids[kind] = alloc_zeroed(old.count, sizeof *ids[kind]);
        table_append(&profile->tables[kind], old.rows);
    }
    for (uint32_t id = is_definition; id < old.count; id++) {
        void *row = table_row(&old, id);
        if (kind == ROW_RANK ? !rank_list_has(list, ((struct rank *)row)->number) : !renumber(ids, kind, row))
            continue;
        if (is_definition)
            ids[kind][id] = profile_define(profile, kind, row);
        else
            profile_add(profile, kind, row);
    }
}

// The earliest of the ranks that are kept on a host.
struct first_rank {
    uint32_t host, rank;
};

// `time_us` may be null.
static void move_to_first_rank(const struct profile *profile, const struct table *first_ranks, uint32_t *rank,
                               uint64_t *time_us)
{
    const struct rank *writer = profile_rank(profile, *rank);
    const struct first_rank *first = table_find(first_ranks, &writer->host);
    if (!first)
        return;
    if (time_us)
        *time_us =
            since(profile_rank(profile, first->rank)->start_epoch_us, writer->start_epoch_us + *time_us);
    *rank = first->rank;
}

// One rank at a time writes about a host's GPUs, and it need not be one of those in the list.
static void keep_gpus_of_hosts(struct profile *profile, const struct rank_list *list)
{
    AUTO(table_free) struct table first_ranks = TABLE_OF(struct first_rank, rank);
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++) {
        const struct rank *rank = profile_rank(profile, id);
        if (!rank_list_has(list, rank->number))
            continue;
        struct first_rank *first = table_upsert(&first_ranks, &rank->host, NULL);
        if (!first->rank || rank->start_epoch_us < profile_rank(profile, first->rank)->start_epoch_us)
            first->rank = id;
    }
    TABLE_EACH (struct gpu, gpu, &profile->tables[ROW_GPU])
        move_to_first_rank(profile, &first_ranks, &gpu->rank, NULL);
    TABLE_EACH (struct gpu_reading, reading, &profile->tables[ROW_GPU_READING])
        move_to_first_rank(profile, &first_ranks, &reading->rank, &reading->time_us);
    TABLE_EACH (struct gpu_busy, busy, &profile->tables[ROW_GPU_BUSY])
        move_to_first_rank(profile, &first_ranks, &busy->rank, &busy->time_us);
}

static struct error *check_list(const struct profile *profile, const struct rank_list *list,
                                const char *ranks)
{
    enum { MOST_RANGES = 8 };
    AUTO(rank_list_free) struct rank_list present = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++) {
        if (rank_list_has(list, profile_rank(profile, id)->number))
            return NULL;
        rank_list_add(&present, profile_rank(profile, id)->number);
    }
    rank_list_order(&present);
    AUTO(text_free) char *text = rank_list_text(&present, MOST_RANGES);
    return error_new("the profile has no rank %s, only %s", ranks, text);
}

struct error *profile_keep_ranks(struct profile *profile, const char *ranks)
{
    AUTO(rank_list_free) struct rank_list list = {0};
    struct error *err = rank_list_parse(&list, ranks);
    rank_list_order(&list);
    if (err || (err = check_list(profile, &list, ranks)))
        return err;

    keep_gpus_of_hosts(profile, &list);
    // A kind refers only to those before it.
    new_ids ids = {0};
    for (enum row_kind kind = ROW_RANK; kind < ROW_KINDS; kind++)
        if (kind == ROW_RANK || belongs_to_ranks(ids, kind))
            narrow_table(profile, ids, kind, &list);

    size_t kept = 0;
    VEC_EACH (rank, &profile->live_ranks)
        if (ids[ROW_RANK][*rank])
            profile->live_ranks.items[kept++] = ids[ROW_RANK][*rank];
    profile->live_ranks.count = kept;
    for (int kind = 0; kind < ROW_KINDS; kind++)
        free(ids[kind]);
    return NULL;
}
