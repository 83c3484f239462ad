#include "profile/folder/folder.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/crew.h"
#include "profile/fold.h"
#include "profile/folder/claim.h"
#include "profile/format.h"
#include "profile/import.h"
#include "profile/read.h"

#include <dirent.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_WHOLE_RANKS = 256, MOST_WHOLE_BYTES = 32 << 20, RUN_FILES = 64 };

static int by_number(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void list_entry(struct folder *folder, const char *name)
{
    if (fnmatch(FORMAT_FILE_PATTERN, name, 0) != 0)
        return;
    uint32_t number = (uint32_t)strtoul(name + strlen(FORMAT_FILE_PREFIX), NULL, 10);
    AUTO(text_free) char *proper = text_format(FORMAT_FILE_NAME, number);
    if (strcmp(name, proper) == 0)
        VEC_PUSH(&folder->numbers, number);
    else
        VEC_PUSH(&folder->strays, text_copy(name));
}

struct error *folder_list(const char *path, struct folder *folder)
{
    *folder = (struct folder){.path = path};
    DIR *listing = opendir(path);
    if (!listing)
        return error_from_errno("%s", path);
    for (const struct dirent *entry; (entry = readdir(listing));)
        list_entry(folder, entry->d_name);
    closedir(listing);
    VEC_SORT(&folder->numbers, by_number);
    VEC_SORT(&folder->strays, by_name);
    return NULL;
}

void folder_free(struct folder *folder)
{
    VEC_EACH (name, &folder->strays)
        free(*name);
    vec_free(&folder->strays);
    vec_free(&folder->numbers);
}

static char *path_at(const struct folder *folder, size_t index)
{
    return text_format("%s/" FORMAT_FILE_NAME, folder->path, folder->numbers.items[index]);
}

bool folder_needs_folding(const struct folder *folder)
{
    size_t count = folder->numbers.count, bytes = 0;
    for (size_t i = 0; count > 1 && count <= MOST_WHOLE_RANKS && i < count; i++) {
        AUTO(text_free) char *path = path_at(folder, i);
        struct stat status;
        bytes += stat(path, &status) == 0 ? (size_t)status.st_size : 0;
    }
    return count > MOST_WHOLE_RANKS || bytes > MOST_WHOLE_BYTES;
}

static uint64_t launch_at(const struct folder *folder, size_t index)
{
    AUTO(text_free) char *path = path_at(folder, index);
    AUTO(profile_free) struct profile *profile = profile_new();
    AUTO(error_free) struct error *err = profile_read_file(profile, path, NULL);
    return err ? 0 : profile_rank(profile, 1)->launch_id;
}

// Without a launch file, as after a plain run or a copy of the ranks' files alone, three of them vote.
static uint64_t find_launch(const struct folder *folder)
{
    uint64_t claimed = folder_launch(folder->path);
    size_t count = folder->numbers.count;
    if (claimed || count < 2)
        return claimed;
    uint64_t first = launch_at(folder, 0), middle = launch_at(folder, count / 2),
             last = launch_at(folder, count - 1);
    return middle && (!first || (count > 2 && middle == last)) ? middle : first ? first : last;
}

// Each thread reads a run of files into a profile of its own, and the runs are absorbed in their order.
struct crew {
    const struct folder *folder;
    const struct folder_reading *reading;
    uint64_t launch_id;
    _Atomic size_t next_run_at;
    pthread_mutex_t lock; // for the rest
    pthread_cond_t turn_came;
    struct profile *profile;
    size_t absorbed_to, files_read;
};

static size_t read_run(const struct crew *crew, size_t first, size_t end, struct profile *profile)
{
    const struct folder_reading *reading = crew->reading;
    for (size_t i = first; i < end; i++) {
        if (i > reading->first && reading->deadline_ns && clock_ns(CLOCK_MONOTONIC) > reading->deadline_ns)
            return i - first;
        AUTO(text_free) char *path = path_at(crew->folder, i);
        struct expected_rank expected = {crew->launch_id, crew->folder->numbers.items[i],
                                         .has_company = crew->folder->numbers.count > 1};
        struct fold_mark mark = fold_mark_now(profile);
        AUTO(error_free) struct error *err = profile_read_file(profile, path, &expected);
        if (err)
            VEC_PUSH(&profile->problems, text_format("%s. It is left out.", err->message));
        else if (reading->folds)
            profile_fold(profile, &mark);
    }
    return end - first;
}

static void *read_runs(void *argument)
{
    struct crew *crew = argument;
    const struct folder_reading *reading = crew->reading;
    for (size_t first; (first = atomic_fetch_add(&crew->next_run_at, RUN_FILES)) < reading->end;) {
        size_t end = MIN(first + RUN_FILES, reading->end);
        struct profile *run = profile_new();
        run->most_steps = crew->profile->most_steps;
        size_t files_read = read_run(crew, first, end, run);

        pthread_mutex_lock(&crew->lock);
        while (crew->absorbed_to != first)
            pthread_cond_wait(&crew->turn_came, &crew->lock);
        profile_absorb(crew->profile, &run);
        crew->absorbed_to = end;
        crew->files_read += files_read;
        if (reading->progress)
            reading->progress(end - reading->first, reading->end - reading->first);
        pthread_cond_broadcast(&crew->turn_came);
        pthread_mutex_unlock(&crew->lock);
    }
    return NULL;
}

size_t folder_read(const struct folder *folder, const struct folder_reading *reading, struct profile *profile)
{
    struct crew crew = {.folder = folder,
                        .reading = reading,
                        .launch_id = find_launch(folder),
                        .next_run_at = reading->first,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .profile = profile,
                        .absorbed_to = reading->first};
    pthread_cond_init(&crew.turn_came, NULL);
    profile->is_folded |= reading->folds;
    for (size_t i = 0; reading->first == 0 && reading->end > 0 && i < folder->strays.count; i++)
        VEC_PUSH(&profile->problems, text_format("%s/%s is not named like a rank's file. It is left out.",
                                                 folder->path, folder->strays.items[i]));
    if (reading->end - reading->first <= RUN_FILES)
        return read_run(&crew, reading->first, reading->end, profile);

    crew_run((reading->end - reading->first) / RUN_FILES + 1, read_runs, &crew);
    return crew.files_read;
}
