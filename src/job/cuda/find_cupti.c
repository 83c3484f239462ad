#include "job/cuda/find_cupti.h"

#include "base/compiler.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

// Copies, since nothing may be loaded while the loader's list is read.
struct clues {
    char cupti[PATH_MAX];
    char packages[PATH_MAX]; // Python's
    char runtime[PATH_MAX];  // the folder of libcudart
    int runtime_major;
};

static const char *const in_packages[] = {"nvidia/cu13/lib", "nvidia/cuda_cupti/lib", "../..", NULL};
static const char *const by_runtime[] = {".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64",
                                         "../../../extras/CUPTI/lib64", NULL};
static const char *const in_toolkit[] = {"lib64", "extras/CUPTI/lib64", "lib", NULL};

static void keep(char *clue, const char *start, const char *end)
{
    if (!*clue)
        (void)snprintf(clue, PATH_MAX, "%.*s", (int)(end - start), start);
}

static int look_at(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct clues *clues = context;
    const char *path = module->dlpi_name, *found;
    if (strstr(path, "/libcupti.so"))
        keep(clues->cupti, path, strchr(path, 0));
    if ((found = strstr(path, "-packages/")))
        keep(clues->packages, path, strchr(found, '/'));
    if ((found = strstr(path, "/libcudart.so.")) && !*clues->runtime) {
        keep(clues->runtime, path, found);
        clues->runtime_major = (int)strtol(found + strlen("/libcudart.so."), NULL, 10);
    }
    return 0;
}

static void *load_under(const char *root, const char *const *folders, int major)
{
    void *handle = NULL;
    for (; root && *root && *folders && !handle; folders++) {
        char path[2 * PATH_MAX];
        (void)snprintf(path, sizeof path, "%s/%s/libcupti.so.%d", root, *folders, major);
        handle = dlopen(path, RTLD_LAZY);
    }
    return handle;
}

static void *load_programs(const struct clues *clues, int major)
{
    void *handle = load_under(clues->runtime, by_runtime, major);
    return handle ? handle : load_under(clues->packages, in_packages, major);
}

static void *load_systems(const struct clues *clues, int major)
{
    (void)clues;
    char name[32];
    (void)snprintf(name, sizeof name, "libcupti.so.%d", major);
    void *handle = dlopen(name, RTLD_LAZY);
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    for (size_t i = 0; i < COUNT_OF(roots) && !handle; i++)
        handle = load_under(roots[i], in_toolkit, major);
    return handle;
}

void *find_cupti(int driver_version)
{
    static struct clues clues;
    dl_iterate_phdr(look_at, &clues);
    if (*clues.cupti)
        return dlopen(clues.cupti, RTLD_LAZY | RTLD_NOLOAD);

    // A CUPTI works with a driver of its own major version, or a later one.
    int newest = MIN(driver_version / 1000, NEWEST_MAJOR);
    int majors[] = {clues.runtime_major, newest, OLDEST_MAJOR};
    void *(*const loaders[])(const struct clues *, int) = {load_programs, load_systems};
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(loaders); i++)
        for (size_t j = 0; j < COUNT_OF(majors) && !handle; j++)
            if (majors[j] >= OLDEST_MAJOR && majors[j] <= newest)
                handle = loaders[i](&clues, majors[j]);
    dlerror();
    return handle;
}
