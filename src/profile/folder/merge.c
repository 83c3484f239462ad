#include "profile/folder/merge.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "hardware/lustre/striping.h"
#include "profile/folder/folder.h"
#include "profile/folder/roll_call.h"
#include "profile/format.h"
#include "profile/read.h"
#include "profile/schema.h"
#include "profile/write.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS_PER_WRITE = 1 << 18, LOOK_PAUSE_US = 10000 };

// The first task does the share of any other that has taken this long, and some times as long as its own.
#define LEAST_PATIENCE_NS (10 * NS_PER_S)
enum { PATIENCE_FACTOR = 4 };

struct output {
    struct writer *writer;
    int fd, rc;
    size_t size;
};

static void flush(struct output *output)
{
    AUTO(buffer_free) struct buffer bytes = {0};
    writer_take(output->writer, &bytes);
    output->size += bytes.size;
    if (output->rc == 0)
        output->rc = file_write_all(output->fd, bytes.bytes, bytes.size);
}

static struct merging describe(struct profile *profile, size_t files)
{
    struct merging merging = {.files = (uint32_t)files, .running_ranks = (uint32_t)profile->live_ranks.count};
    TABLE_EACH (const struct merging, part, &profile->tables[ROW_MERGING])
        merging.running_ranks += part->running_ranks;
    AUTO(buffer_free) struct buffer problems = {0};
    VEC_EACH (problem, &profile->problems)
        buffer_append(&problems, *problem, strlen(*problem) + 1);
    merging.problems = profile_intern_bytes(profile, problems.bytes, problems.size);
    return merging;
}

// Definitions keep their order, so that ties in a report fall as they do for the ranks' own files.
static void write_rows(struct output *output, const struct profile *profile)
{
    for (int kind = ROW_STRING + 1; kind < ROW_KINDS; kind++)
        for (uint32_t id = 1; schemas[kind].is_definition && id < profile_count(profile, kind); id++)
            writer_define(output->writer, kind, id);
    for (int kind = ROW_STRING + 1; kind < ROW_KINDS; kind++) {
        if (schemas[kind].is_definition || kind == ROW_MERGING)
            continue;
        for (uint32_t i = 0; i < profile_count(profile, kind); i++) {
            writer_add(output->writer, kind, table_row(&profile->tables[kind], i));
            if ((i + 1) % ROWS_PER_WRITE == 0)
                flush(output);
        }
    }
}

// The file has its name only once it is whole.
static struct error *save(const struct profile *profile, const struct merging *merging, const char *path)
{
    AUTO(text_free) char *draft = text_format("%s.%jx", path, (uintmax_t)clock_ns(CLOCK_REALTIME));
    struct output output = {.fd = file_create_unstriped(draft, 0600)};
    if (output.fd < 0)
        return error_new("cannot write %s: %s", path, strerror(-output.fd));
    output.writer = writer_new(profile);
    write_rows(&output, profile);
    writer_add(output.writer, ROW_MERGING, merging);
    flush(&output);
    writer_free(&output.writer);

    struct error *err = output.rc < 0 ? error_new("cannot write %s: %s", path, strerror(-output.rc)) : NULL;
    if (!err && output.size > FORMAT_MAX_FILE_BYTES)
        err = error_new("%s would be larger than the limit of %d MiB", path, FORMAT_MAX_FILE_BYTES >> 20);
    if ((close(output.fd) < 0 || (!err && rename(draft, path) < 0)) && !err)
        err = error_from_errno("cannot write %s", path);
    if (err)
        unlink(draft);
    return err;
}

static struct folder_reading share_of(const struct folder *folder, const struct merge_task *task,
                                      uint32_t index)
{
    uint64_t files = folder->numbers.count;
    return (struct folder_reading){files * index / task->count, files * (index + 1ULL) / task->count,
                                   .folds = true};
}

static char *part_path(const struct folder *folder, const struct merge_task *task, uint32_t index)
{
    return text_format("%s/.part-%jx-%u", folder->path, (uintmax_t)task->launch_id, index);
}

static struct timespec modified(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return status.st_mtim;
}

static struct error *leave_part(const struct folder *folder, const struct merge_task *task,
                                const char *merged_path)
{
    struct folder_reading share = share_of(folder, task, task->index);
    if (share.first == share.end)
        return NULL;
    uint64_t merged_ns = timespec_ns(modified(merged_path));
    AUTO(profile_free) struct profile *profile = profile_new();
    size_t files = folder_read(folder, &share, profile);
    struct merging merging = describe(profile, files);
    AUTO(text_free) char *path = part_path(folder, task, task->index);
    struct error *err = save(profile, &merging, path);
    if (timespec_ns(modified(merged_path)) != merged_ns) // the first task has given up on us
        unlink(path);
    return err;
}

// A part with no rank that can be read is an error, which leaves the profile as it was.
static void join_part(const struct folder *folder, const struct merge_task *task, uint32_t index,
                      uint64_t deadline_ns, struct profile *profile)
{
    struct folder_reading share = share_of(folder, task, index);
    if (share.first == share.end)
        return;
    AUTO(text_free) char *path = part_path(folder, task, index);
    while (access(path, F_OK) < 0 && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
        usleep(LOOK_PAUSE_US);
    size_t problems = profile->problems.count;
    AUTO(error_free) struct error *err = profile_read_file(profile, path, NULL);
    unlink(path);
    while (err && profile->problems.count > problems)
        free(profile->problems.items[--profile->problems.count]);
    if (err)
        folder_read(folder, &share, profile);
}

static struct error *join_parts(const struct folder *folder, const struct merge_task *task,
                                const char *merged_path, struct profile *profile)
{
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    struct folder_reading share = share_of(folder, task, 0);
    share.progress = task->progress;
    folder_read(folder, &share, profile);
    uint64_t deadline_ns =
        start_ns + LEAST_PATIENCE_NS + PATIENCE_FACTOR * (clock_ns(CLOCK_MONOTONIC) - start_ns);
    for (uint32_t index = 1; index < task->count; index++)
        join_part(folder, task, index, deadline_ns, profile);

    if (profile_count(profile, ROW_RANK) == 1)
        return error_new("%s", profile->problems.items[0]);
    struct merging merging = describe(profile, folder->numbers.count);
    if (merging.running_ranks)
        return error_new("the job of %s is still running; `sonde report` shows it so far", folder->path);
    struct error *err = save(profile, &merging, merged_path);
    profile_call_roll(profile);
    return err;
}

struct error *profile_merge(const char *path, const struct merge_task *task, struct profile **merged)
{
    *merged = NULL;
    AUTO(folder_free) struct folder folder;
    struct error *err = folder_list(path, &folder);
    if (err)
        return err;
    if (!folder.numbers.count)
        return error_new("%s has no rank files to merge", path);
    AUTO(text_free) char *merged_path = text_format("%s/" FORMAT_MERGED_FILE, path);
    if (task->index)
        return leave_part(&folder, task, merged_path);
    *merged = profile_new();
    err = join_parts(&folder, task, merged_path, *merged);
    if (err)
        profile_free(merged);
    return err;
}
