#include "profile/folder/store.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "hardware/lustre/striping.h"
#include "profile/folder/claim.h"
#include "profile/format.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char *default_name(const char *program)
{
    time_t now = time(NULL);
    struct tm local;
    char stamp[32] = "";
    if (localtime_r(&now, &local))
        strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", &local);
    AUTO(text_free) char *stem = text_format("%.64s", *path_name(program) ? path_name(program) : "job");
    // The name is there to be typed into a shell, so it needs no quotes and is not an option.
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == stem || !strchr("._-+", *c)))
            *c = '_';
    return text_format("%s-%s" FORMAT_FOLDER_SUFFIX, stem, stamp);
}

// "run.sonde" becomes "run-TAIL.sonde".
static char *with_tail(const char *path, const char *tail)
{
    size_t length = strlen(path), suffix = strlen(FORMAT_FOLDER_SUFFIX);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (length <= suffix || strncmp(path + length - suffix, FORMAT_FOLDER_SUFFIX, suffix) != 0)
        suffix = 0;
    return text_format("%.*s-%s%s", (int)(length - suffix), path, tail, suffix ? FORMAT_FOLDER_SUFFIX : "");
}

static int create_file(struct store *store, const char *folder)
{
    AUTO(text_free) char *path = text_format("%s/%s", folder, store->file_name);
    int fd = file_create_unstriped(path, 0600);
    if (fd < 0)
        return fd;
    store->fd = fd;
    store->folder = text_copy(folder);
    return 0;
}

static void remove_file(struct store *store)
{
    AUTO(text_free) char *path = text_format("%s/%s", store->folder, store->file_name);
    if (unlink(path) == 0)
        rmdir(store->folder);
    fd_close(&store->fd);
    text_free(&store->folder);
}

static int create_alone(struct store *store, const char *folder)
{
    if (mkdir(folder, 0700) < 0)
        return -errno;
    int rc = create_file(store, folder);
    if (rc < 0)
        rmdir(folder);
    return rc;
}

// Whether the folder is of a launch that had the same id, and left a gap that this rank would fill. Our new
// file tells the time on the file system's clock. The margin is for a host that the launcher reached late.
static bool is_of_earlier_launch(const struct store *store, const struct stat *our_file)
{
    enum { MARGIN_S = 5 };
    time_t age_s = (time_t)(since(store->arrival.boot_ns, clock_ns(CLOCK_BOOTTIME)) / NS_PER_S);
    return store->arrival.boot_ns &&
           folder_had_rank_end_before(store->folder, our_file->st_mtime - age_s - MARGIN_S);
}

// A launch's id can come again, as when each rank runs sonde twice, and the rank's file is then there
// already. Another user, who could add ranks, may not own the folder. Its owner is compared with that of our
// own file, since some file systems show every file under one name.
static int create_among_ranks(struct store *store, const char *folder)
{
    int rc = folder_claim(folder, store->launch_id);
    if (rc == 0 && store->arrival.boot_ns) {
        folder_take_seat(folder, &store->arrival);
        rc = folder_is_closed(folder) ? -EEXIST : 0;
    }
    if (rc == 0)
        rc = create_file(store, folder);
    struct stat ours, its;
    if (rc < 0 || fstat(store->fd, &ours) < 0 || stat(folder, &its) < 0)
        return rc;
    if (ours.st_uid == its.st_uid && !is_of_earlier_launch(store, &ours))
        return 0;
    remove_file(store);
    return -ENOTEMPTY;
}

// Takes the folder, or one with a number after its name if that is taken.
static int create_folder(struct store *store, const char *path)
{
    AUTO(text_free) char *folder = text_copy(path);
    for (unsigned number = 2;; number++) {
        int rc = (store->launch_id ? create_among_ranks : create_alone)(store, folder);
        if (rc != -EEXIST && rc != -ENOTEMPTY)
            return rc;
        text_free(&folder);
        AUTO(text_free) char *digits = text_format("%u", number);
        folder = with_tail(path, digits);
    }
}

static int create_inside(struct store *store, const char *parent)
{
    AUTO(text_free) char *path = text_format("%s/%s", parent, store->default_name);
    return create_folder(store, strcmp(parent, ".") == 0 ? store->default_name : path);
}

static void explain(struct store *store, const char *place, int rc)
{
    if (!store->trouble)
        store->trouble =
            text_format("cannot write to %s: %s", strcmp(place, ".") ? place : "this folder", strerror(-rc));
}

static bool holds_other_things(const char *folder)
{
    return folder_holds(folder, "*") && !folder_launch(folder) && !folder_holds(folder, FORMAT_FILE_PATTERN);
}

// An empty folder becomes the profile, and a folder of other things gets the profile inside it.
static void create_wanted(struct store *store, const char *wanted)
{
    int rc = store->launch_id || folder_holds(wanted, "*") ? -ENOENT : create_file(store, wanted);
    if (rc == -ENOENT || rc == -ENOTDIR || rc == -EEXIST)
        rc = holds_other_things(wanted) ? create_inside(store, wanted) : create_folder(store, wanted);
    if (rc < 0)
        explain(store, wanted, rc);
    else if (strcmp(store->folder, wanted) != 0 && !strstr(store->folder, store->default_name))
        store->trouble = text_format("%s already exists", wanted);
}

static void create_in_next_place(struct store *store)
{
    const char *places[] = {".", getenv("TMPDIR"), "/tmp", getenv("HOME")};
    while (store->fd < 0 && store->next_place < COUNT_OF(places)) {
        const char *place = places[store->next_place++];
        int rc = place && *place ? create_inside(store, place) : 0;
        if (rc < 0)
            explain(store, place, rc);
    }
}

static void create_anywhere(struct store *store, const char *wanted)
{
    if (wanted)
        create_wanted(store, wanted);
    create_in_next_place(store);
}

void store_open(struct store *store, const char *wanted, const char *program, uint32_t rank,
                uint64_t launch_id, const struct arrival *arrival)
{
    *store = (struct store){.default_name = launch_id ? text_format("%s" FORMAT_FOLDER_SUFFIX, program)
                                                      : default_name(program),
                            .file_name = text_format(FORMAT_FILE_NAME, rank),
                            .launch_id = launch_id,
                            .wanted = wanted ? text_copy(wanted) : NULL,
                            .arrival = arrival ? *arrival : (struct arrival){0},
                            .fd = -1};
    create_anywhere(store, wanted);
}

// Only making a file shows that the ranks can.
char *store_reserve(const char *wanted, const char *name, const char *program, uint64_t launch_id)
{
    AUTO(store_close)
    struct store store = {.default_name =
                              name ? text_format("%s" FORMAT_FOLDER_SUFFIX, name) : default_name(program),
                          .file_name = text_format(".trial-%jx", (uintmax_t)clock_ns(CLOCK_REALTIME)),
                          .launch_id = launch_id,
                          .fd = -1};
    create_anywhere(&store, wanted);
    if (!store.folder)
        return NULL;
    char *folder = text_copy(store.folder);
    remove_file(&store);
    return folder;
}

char *store_name_for_ranks(const char *directory, const char *wanted, const char *launcher)
{
    AUTO(text_free)
    char *given = *wanted == '/' ? text_copy(wanted) : text_format("%s/%s", directory, wanted);
    AUTO(text_free) char *path = realpath(given, NULL) ?: text_copy(given);
    if (*wanted && !holds_other_things(path))
        return with_tail(path, "ranks");
    AUTO(text_free) char *name = default_name(launcher);
    return text_format("%s/%s", path, name);
}

// Takes what the file holds back into memory. If it cannot be read, it is left where it is.
static void take_back(struct store *store)
{
    if (pread(store->fd, buffer_extend(&store->memory, store->size), store->size, 0) == (ssize_t)store->size)
        remove_file(store);
    fd_close(&store->fd);
}

// Moves the bytes from memory to a new file, or gives that file up.
static bool write_memory(struct store *store)
{
    bool fits = file_write_all(store->fd, store->memory.bytes, store->memory.size) == 0;
    if (fits)
        buffer_free(&store->memory);
    else
        remove_file(store);
    return fits;
}

void store_append(struct store *store, const void *bytes, size_t size)
{
    int rc = store->fd < 0 ? 0 : file_write_all(store->fd, bytes, size);
    if (rc < 0) {
        explain(store, store->folder, rc);
        take_back(store);
    }
    store->size += size;
    if (store->fd >= 0 || store->folder)
        return;

    buffer_append(&store->memory, bytes, size);
    do
        create_in_next_place(store);
    while (store->fd >= 0 && !write_memory(store));
}

void store_restore(struct store *store)
{
    if (store->fd < 0)
        return;
    AUTO(text_free) char *folder = text_copy(store->folder);
    AUTO(text_free) char *path = text_format("%s/%s", folder, store->file_name);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return;
    take_back(store);
    if (store->folder)
        return;
    create_wanted(store, folder);
    if (store->fd >= 0)
        write_memory(store);
}

void store_follow_launch(struct store *store, bool is_last)
{
    store->follows++;
    bool is_due = is_last || (store->follows & (store->follows - 1)) == 0;
    if (!store->arrival.boot_ns || store->fd < 0 || !is_due || !folder_is_closed(store->folder))
        return;
    take_back(store);
    if (store->folder)
        return;
    store->next_place = 0;
    create_anywhere(store, store->wanted);
    if (store->fd >= 0)
        write_memory(store);
}

void store_close(struct store *store)
{
    fd_close(&store->fd);
    buffer_free(&store->memory);
    text_free(&store->folder);
    text_free(&store->trouble);
    text_free(&store->wanted);
    text_free(&store->default_name);
    text_free(&store->file_name);
}
