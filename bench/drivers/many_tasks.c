// Usage: many_tasks PROFILE COUNT FOLDER   Makes the profiles of a job array out of one real run's.
//
// Each has all of that run's rows. They differ in their totals: 25 tasks share a host, of which the second is
// slow, one task in 100 has a larger input, and one in 100 fails.
#include "base/hash.h"
#include "core/alloc.h"
#include "profile/folder/store.h"
#include "profile/read.h"
#include "profile/schema.h"
#include "profile/write.h"

#include <stdio.h>
#include <stdlib.h>

enum { JOB = 4242, TASKS_PER_HOST = 25, CHUNKS = 8 };

static void vary_end(struct end *end, uint32_t task)
{
    uint64_t size_percent = task % 100 == 7 ? 600 : 100;
    uint64_t percent = size_percent * (90 + hash_mix(3, task) % 21) / (task / TASKS_PER_HOST == 1 ? 50 : 100);
    end->wall_us = end->wall_us * percent / 100;
    end->user_us = end->user_us * percent / 100;
    end->peak_kib = end->peak_kib * size_percent / 100;
    end->read_bytes = end->read_bytes * size_percent / 100;
    end->code = task % 100 == 13;
}

static void write_task(struct profile *model, const char *folder, uint32_t task)
{
    AUTO(text_free) char *host = text_format("node%u", task / TASKS_PER_HOST);
    AUTO(text_free) char *path = text_format("%s/task-%u.sonde", folder, task);
    ((struct rank *)table_row(&model->tables[ROW_RANK], 1))->host = profile_intern(model, host);

    AUTO(writer_free) struct writer *writer = writer_new(model);
    AUTO(buffer_free) struct buffer bytes = {0};
    writer_add(writer, ROW_ALLOCATION, &(struct allocation){8192, 7200, 1, 4, 4, .job = JOB, task + 1});
    for (uint32_t chunk = 0; chunk < CHUNKS; chunk++) {
        for (int kind = ROW_STRING; kind < ROW_KINDS; kind++) {
            uint32_t count = schemas[kind].is_definition || kind == ROW_END ? 0 : profile_count(model, kind);
            for (uint32_t i = count * chunk / CHUNKS; i < count * (chunk + 1) / CHUNKS; i++)
                writer_add(writer, kind, table_row(&model->tables[kind], i));
        }
        writer_take(writer, &bytes);
    }
    struct end end = *(const struct end *)model->tables[ROW_END].rows;
    vary_end(&end, task);
    writer_add(writer, ROW_END, &end);
    writer_take(writer, &bytes);
    AUTO(store_close) struct store store;
    store_open(&store, path, "generated", 0, 0, 0);
    AUTO(backup_free) struct backup backup = BACKUP_EMPTY;
    backup_append(&backup, bytes.bytes, bytes.size);
    store_write(&store, &backup, bytes.size);
}

int main(int argc, char **argv)
{
    AUTO(profile_free) struct profile *model = NULL;
    AUTO(error_free)
    struct error *err = argc == 4 ? profile_read(argv[1], &model) : error_new("three operands are needed");
    if (!model || profile_count(model, ROW_END) != 1) {
        (void)fprintf(stderr, "many_tasks: %s\n", err ? err->message : "that is not one run that has ended");
        return EXIT_FAILURE;
    }
    table_clear(&model->tables[ROW_ALLOCATION]);
    for (uint32_t task = 0, count = (uint32_t)strtoul(argv[2], NULL, 10); task < count; task++)
        write_task(model, argv[3], task);
    return 0;
}
