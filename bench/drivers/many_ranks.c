// Usage: many_ranks RANK_FILE COUNT FOLDER [RANK]
// Makes a profile of COUNT ranks out of one real rank's file, or only the file of one of those ranks.
//
// They differ in host, start and speed, each lacks a tenth of the samples, drawn at random, and each sample
// has a weight of its own. The files are cut into chunks by time, as a collector's are.
#include "base/hash.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"
#include "profile/folder/store.h"
#include "profile/format.h"
#include "profile/read.h"
#include "profile/schema.h"
#include "profile/write.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS_PER_HOST = 128, CHUNK_US = 750000 };

static const bool starts_with_time[ROW_KINDS] = {
    [ROW_SAMPLE] = true,   [ROW_READING] = true, [ROW_THREAD_USE] = true, [ROW_PROCESS_USE] = true,
    [ROW_POSITION] = true, [ROW_COUNT] = true,   [ROW_COUNT_SPAN] = true};

// False to leave the row out.
static bool vary(enum row_kind kind, void *row, uint32_t number, uint64_t random)
{
    uint64_t percent = 80 + hash_mix(1, number) % 21;
    if (kind == ROW_COUNT)
        ((struct count *)row)->value = (((struct count *)row)->value * percent + 99) / 100;
    if (kind == ROW_SAMPLE)
        ((struct sample *)row)->weight = ((struct sample *)row)->weight * percent / 100 + random % 64;
    return kind != ROW_SAMPLE || (random >> 32) % 10;
}

// Rows with no time go in the last chunk.
static void add_chunk(const struct profile *model, struct writer *writer, uint32_t number, uint64_t chunk,
                      uint64_t last_chunk)
{
    for (int kind = 0; kind < ROW_KINDS; kind++) {
        for (uint32_t i = 0; kind && !schemas[kind].is_definition && i < profile_count(model, kind); i++) {
            uint64_t row[SCHEMA_MAX_ROW_BYTES / sizeof(uint64_t)];
            memcpy(row, table_row(&model->tables[kind], i), schemas[kind].row_size);
            if (chunk == (starts_with_time[kind] ? MIN(row[0] / CHUNK_US, last_chunk) : last_chunk) &&
                vary(kind, row, number, hash_mix(hash_mix(0, number), i)))
                writer_add(writer, kind, row);
        }
    }
}

// As to one of the neighbours in a grid of 22 by 22 ranks, in layers.
static void choose_peers(struct profile *model, uint32_t number, uint32_t size)
{
    static const uint32_t strides[] = {1, 22, 22 * 22};
    TABLE_EACH (struct tally, tally, &model->tables[ROW_TALLY])
        if (tally->kind == TALLY_MPI_PEER)
            tally->key =
                (uint64_t)number << PEER_SENDER_SHIFT | (number + strides[number % COUNT_OF(strides)]) % size;
}

static void write_rank(struct profile *model, const char *folder, uint32_t number)
{
    struct rank *rank = table_row(&model->tables[ROW_RANK], 1);
    AUTO(text_free) char *host = text_format("node%u", number / RANKS_PER_HOST);
    rank->number = number;
    choose_peers(model, number, rank->size);
    rank->host = profile_intern(model, host);
    rank->start_epoch_us ^= hash_mix(2, number) % 4096;

    AUTO(writer_free) struct writer *writer = writer_new(model);
    AUTO(buffer_free) struct buffer bytes = {0};
    writer_define(writer, ROW_RANK, 1);
    writer_take(writer, &bytes);
    uint64_t last_chunk = ((const struct end *)model->tables[ROW_END].rows)->wall_us / CHUNK_US;
    for (uint64_t chunk = 0; chunk <= last_chunk; chunk++) {
        add_chunk(model, writer, number, chunk, last_chunk);
        writer_take(writer, &bytes);
    }
    buffer_append(&bytes, FORMAT_SEAL, FORMAT_SEAL_BYTES);
    AUTO(store_close) struct store store;
    store_open(&store, folder, "generated", number, rank->launch_id, 0);
    AUTO(backup_free) struct backup backup = BACKUP_EMPTY;
    backup_append(&backup, bytes.bytes, bytes.size);
    store_write(&store, &backup, bytes.size);
}

int main(int argc, char **argv)
{
    AUTO(profile_free) struct profile *model = NULL;
    AUTO(error_free)
    struct error *err = argc == 4 || argc == 5 ? profile_read(argv[1], &model)
                                               : error_new("three or four operands are needed");
    if (!model || !profile_count(model, ROW_END)) {
        (void)fprintf(stderr, "many_ranks: %s\n", err ? err->message : "the rank has not ended");
        return EXIT_FAILURE;
    }
    uint32_t count = (uint32_t)strtoul(argv[2], NULL, 10);
    ((struct rank *)table_row(&model->tables[ROW_RANK], 1))->size = count;
    for (uint32_t number = 0; number < count; number++)
        if (argc == 4 || number == strtoul(argv[4], NULL, 10))
            write_rank(model, argv[3], number);
    return 0;
}
