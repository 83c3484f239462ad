#include "record/doctor/paths.h"

#include "core/alloc.h"
#include "core/file.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void paths_free(path_list *paths)
{
    VEC_EACH (path, paths)
        text_free(path);
    vec_free(paths);
}

static bool is_runnable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool is_same_name(const char *a, const char *b)
{
    return strcmp(path_name(a), path_name(b)) == 0;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_ino == second.st_ino &&
           first.st_dev == second.st_dev;
}

static void drop_repeats(path_list *paths, bool (*is_same)(const char *a, const char *b))
{
    size_t kept = 0;
    VEC_EACH (path, paths) {
        bool is_new = true;
        for (size_t i = 0; i < kept; i++)
            is_new &= !is_same(paths->items[i], *path);
        if (is_new)
            paths->items[kept++] = *path;
        else
            free(*path);
    }
    paths->count = kept;
}

void paths_drop_links(path_list *paths)
{
    drop_repeats(paths, is_same_file);
}

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void add_folder(const char *folder, bool (*is_wanted)(const char *name), path_list *paths)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    AUTO(vec_free) path_list here = {0};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *path = is_wanted(entry->d_name) ? text_format("%s/%s", folder, entry->d_name) : NULL;
        if (path && is_runnable(path))
            VEC_PUSH(&here, path);
        else
            free(path);
    }
    closedir(listing);
    VEC_SORT(&here, compare_versions);
    VEC_EACH (path, &here)
        VEC_PUSH(paths, *path);
}

// The current folder is left out, even if PATH has it: what lies there is not run unasked.
path_list paths_of_programs(bool (*is_wanted)(const char *name))
{
    path_list paths = {0};
    AUTO(text_free) char *folders = text_copy(getenv("PATH") ?: "/bin:/usr/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        if (*folder == '/')
            add_folder(folder, is_wanted, &paths);
    drop_repeats(&paths, is_same_name);
    return paths;
}
