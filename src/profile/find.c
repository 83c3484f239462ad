#include "profile/find.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/match.h"
#include "profile/folder/claim.h"
#include "profile/format.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int may_be_folder(const struct dirent *entry)
{
    bool is_dots = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    return !is_dots && entry->d_type != DT_REG;
}

// Zero if the folder is no profile. One that `-o` named need not have the usual suffix.
static uint64_t written_ns(const char *folder)
{
    static const char *const signs[] = {FORMAT_FILE_PREFIX "0" FORMAT_FILE_SUFFIX, FORMAT_MERGED_FILE};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        AUTO(text_free) char *path = text_format("%s/%s", folder, signs[i]);
        if (stat(path, &status) == 0)
            return MAX(timespec_ns(status.st_mtim), 1);
    }
    if (ends_with(folder, FORMAT_FOLDER_SUFFIX) && stat(folder, &status) == 0)
        return MAX(timespec_ns(status.st_mtim), 1);
    return 0;
}

// Returns false, with errno, if the folder cannot be listed.
static bool list_profiles(const char *directory, path_list *paths)
{
    AUTO(alloc_free) struct dirent **entries = NULL;
    int count = scandir(directory, &entries, may_be_folder, versionsort);
    const char *prefix = strcmp(directory, ".") == 0 ? "" : directory;
    for (int i = 0; i < count; i++) {
        char *folder =
            text_format("%s%s%s", prefix, !*prefix || ends_with(prefix, "/") ? "" : "/", entries[i]->d_name);
        if (ends_with(folder, FORMAT_FOLDER_SUFFIX) || written_ns(folder))
            VEC_PUSH(paths, folder);
        else
            free(folder);
        free(entries[i]);
    }
    return count >= 0;
}

void path_list_free(path_list *paths)
{
    VEC_EACH (path, paths)
        free(*path);
    vec_free(paths);
}

bool profiles_find(const char *path, path_list *paths)
{
    size_t before = paths->count;
    if (!folder_holds(path, FORMAT_FILE_PATTERN) && !folder_holds(path, FORMAT_MERGED_FILE))
        list_profiles(path, paths);
    if (paths->count > before)
        return true;
    VEC_PUSH(paths, text_copy(path));
    return false;
}

struct error *profile_find_newest(const char *directory, char **path)
{
    AUTO(path_list_free) path_list folders = {0};
    if (!list_profiles(directory, &folders))
        return error_from_errno("%s", directory);
    uint64_t newest_ns = 1;
    const char *newest = NULL;
    VEC_EACH (folder, &folders) {
        uint64_t ns = written_ns(*folder);
        if (ns >= newest_ns) {
            newest_ns = ns;
            newest = *folder;
        }
    }
    *path = newest ? text_copy(newest) : NULL;
    if (!newest)
        return error_new("there is no profile in %s: make one with `sonde COMMAND`",
                         strcmp(directory, ".") == 0 ? "this folder" : directory);
    return NULL;
}
