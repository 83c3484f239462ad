#include "profile/read.h"

#include "core/alloc.h"
#include "core/file.h"
#include "profile/folder/folder.h"
#include "profile/folder/liveness.h"
#include "profile/folder/roll_call.h"
#include "profile/format.h"

#include <sys/stat.h>

struct error *profile_read_file(struct profile *profile, const char *path,
                                const struct expected_rank *expected)
{
    AUTO(buffer_free) struct buffer contents = {0};
    struct stat status;
    if (stat(path, &status) < 0)
        return error_from_errno("%s", path);
    if (!S_ISREG(status.st_mode))
        return error_new("%s is not a sonde profile", path);
    if (status.st_size > FORMAT_MAX_FILE_BYTES)
        return error_new("%s is larger than the limit of %d MiB", path, FORMAT_MAX_FILE_BYTES >> 20);

    uint32_t first_rank = profile_count(profile, ROW_RANK), ends = profile_count(profile, ROW_END);
    uint32_t mergings = profile_count(profile, ROW_MERGING);
    struct error *err = file_read(path, FORMAT_MAX_FILE_BYTES, &contents);
    if (!err)
        err = profile_parse_expected(profile, path, contents.bytes, contents.size, expected);
    bool has_ended = profile_count(profile, ROW_END) > ends || profile_count(profile, ROW_MERGING) > mergings;
    for (uint32_t rank = first_rank; rank < profile_count(profile, ROW_RANK) && !has_ended; rank++)
        if (rank_is_live(profile, profile_rank(profile, rank), status.st_mtime))
            VEC_PUSH(&profile->live_ranks, rank);
    return err;
}

// Null unless there is a merged file that is whole, and that no rank's file has come or gone since.
static struct profile *read_merged(const struct folder *folder)
{
    AUTO(text_free) char *path = text_format("%s/" FORMAT_MERGED_FILE, folder->path);
    struct profile *profile = profile_new();
    AUTO(error_free) struct error *err = profile_read_file(profile, path, NULL);
    const struct merging *merging = profile->tables[ROW_MERGING].rows;
    if (err || (folder->numbers.count && (!merging || merging->files != folder->numbers.count)))
        profile_free(&profile);
    return profile;
}

static struct error *read_ranks(const struct folder *folder, const struct folder_reading *reading,
                                struct profile *profile)
{
    size_t files_read = folder_read(folder, reading, profile);
    if (profile_count(profile, ROW_RANK) == 1)
        return profile->problems.count
                   ? error_new("%s", profile->problems.items[0])
                   : error_new("%s is not a sonde profile: it has no rank files", folder->path);
    if (files_read == reading->end)
        profile_call_roll(profile);
    else
        VEC_PUSH(
            &profile->problems,
            text_format(
                "there was time to read only %zu of its %zu ranks. For all of them, run `sonde report %s`.",
                files_read, reading->end, folder->path));
    return NULL;
}

// Fewer for more ranks, to bound the memory that they take.
static uint32_t steps_for(size_t ranks)
{
    return ranks <= 2500 ? 32 : ranks <= 10000 ? 16 : ranks <= 40000 ? 8 : 4;
}

struct wishes {
    uint64_t deadline_ns;
    bool wants_steps, is_read_only;
};

// Ranks that can be held whole say more than their merged file does.
static struct error *read_folder(const char *path, struct wishes wishes, struct profile **profile)
{
    AUTO(folder_free) struct folder folder;
    struct error *err = folder_list(path, &folder);
    if (err)
        return err;
    struct folder_reading reading = {0, folder.numbers.count, folder_needs_folding(&folder),
                                     wishes.deadline_ns};
    *profile = (reading.folds && !wishes.wants_steps) || !folder.numbers.count ? read_merged(&folder) : NULL;
    if (*profile) {
        profile_call_roll(*profile);
        return NULL;
    }
    *profile = profile_new();
    (*profile)->most_steps = reading.folds && wishes.wants_steps ? steps_for(folder.numbers.count) : 0;
    (*profile)->is_unindexed = wishes.is_read_only && folder.numbers.count == 1;
    return read_ranks(&folder, &reading, *profile);
}

static struct error *read_path(const char *path, struct wishes wishes, struct profile **profile)
{
    struct stat status;
    *profile = NULL;
    if (stat(path, &status) < 0)
        return error_from_errno("%s", path);
    struct error *err;
    if (S_ISDIR(status.st_mode)) {
        err = read_folder(path, wishes, profile);
    } else {
        *profile = profile_new();
        err = profile_read_file(*profile, path, NULL);
        if (!err && (*profile)->is_folded)
            profile_call_roll(*profile);
    }
    if (err)
        profile_free(profile);
    return err;
}

struct error *profile_read(const char *path, struct profile **profile)
{
    return read_path(path, (struct wishes){0}, profile);
}

struct error *profile_read_until(const char *path, uint64_t deadline_ns, struct profile **profile)
{
    return read_path(path, (struct wishes){.deadline_ns = deadline_ns}, profile);
}

struct error *profile_read_in_steps(const char *path, struct profile **profile)
{
    return read_path(path, (struct wishes){.wants_steps = true}, profile);
}

struct error *profile_read_only(const char *path, struct profile **profile)
{
    return read_path(path, (struct wishes){.is_read_only = true}, profile);
}
