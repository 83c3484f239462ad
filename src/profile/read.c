// Finds and reads the files of a profile.
#include "profile/read.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "profile/format.h"
#include "profile/liveness.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct listing {
    struct dirent **entries;
    int count;
};

static void listing_free(struct listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free((void *)listing->entries);
}

static int is_rank_file(const struct dirent *entry)
{
    return fnmatch(FORMAT_FILE_PATTERN, entry->d_name, 0) == 0;
}

static int may_be_folder(const struct dirent *entry)
{
    bool is_dots = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    return !is_dots && entry->d_type != DT_REG;
}

static struct error *read_rank_file(struct profile *profile, const char *path)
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
    struct error *err = file_read(path, FORMAT_MAX_FILE_BYTES, &contents);
    if (!err)
        err = profile_parse(profile, path, contents.bytes, contents.size);
    bool has_ended = profile_count(profile, ROW_END) > ends;
    for (uint32_t rank = first_rank; rank < profile_count(profile, ROW_RANK) && !has_ended; rank++)
        if (rank_is_live(profile, profile_rank(profile, rank), status.st_mtime))
            VEC_PUSH(&profile->live_ranks, rank);
    return err;
}

static struct error *read_folder(struct profile *profile, const char *folder)
{
    AUTO(listing_free) struct listing files = {0};
    files.count = scandir(folder, &files.entries, is_rank_file, versionsort);
    if (files.count < 0)
        return error_from_errno("%s", folder);
    if (files.count == 0)
        return error_new("%s is not a sonde profile: it has no rank files", folder);
    for (int i = 0; i < files.count; i++) {
        AUTO(text_free) char *path = text_format("%s/%s", folder, files.entries[i]->d_name);
        struct error *err = read_rank_file(profile, path);
        if (err && i == files.count - 1 && profile_count(profile, ROW_RANK) == 1)
            return err;
        if (err)
            VEC_PUSH(&profile->problems, text_format("%s. It is left out.", err->message));
        error_free(&err);
    }
    return NULL;
}

struct error *profile_read(const char *path, struct profile **profile)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_from_errno("%s", path);
    *profile = profile_new();
    struct error *err =
        S_ISDIR(status.st_mode) ? read_folder(*profile, path) : read_rank_file(*profile, path);
    if (err)
        profile_free(profile);
    return err;
}

// Zero if the folder is no profile. One that `-o` named need not have the usual suffix.
static uint64_t written_ns(const char *folder)
{
    AUTO(text_free) char *first = text_format("%s/" FORMAT_FILE_PREFIX "0" FORMAT_FILE_SUFFIX, folder);
    struct stat status;
    if (stat(first, &status) == 0)
        return timespec_ns(status.st_mtim);
    if (fnmatch("*" FORMAT_FOLDER_SUFFIX, folder, 0) == 0 && stat(folder, &status) == 0)
        return timespec_ns(status.st_mtim);
    return 0;
}

struct error *profile_find_newest(const char *directory, char **path)
{
    AUTO(listing_free) struct listing folders = {0};
    folders.count = scandir(directory, &folders.entries, may_be_folder, versionsort);
    if (folders.count < 0)
        return error_from_errno("%s", directory);
    bool is_here = strcmp(directory, ".") == 0;
    uint64_t newest_ns = 1;
    *path = NULL;
    for (int i = 0; i < folders.count; i++) {
        const char *name = folders.entries[i]->d_name;
        AUTO(text_free) char *folder = is_here ? text_copy(name) : text_format("%s/%s", directory, name);
        uint64_t ns = written_ns(folder);
        if (ns >= newest_ns) {
            newest_ns = ns;
            text_free(path);
            *path = text_copy(folder);
        }
    }
    if (!*path)
        return error_new("there is no profile in %s: make one with `sonde COMMAND`",
                         is_here ? "this folder" : directory);
    return NULL;
}
