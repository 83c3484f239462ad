#include "profile/folder/store.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "hardware/lustre/striping.h"
#include "profile/folder/claim.h"
#include "profile/format.h"
#include "profile/slurm_job.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { PIECE_BYTES = 64 << 10 };

// "-1234_17-node5" in a Slurm job, whose tasks may all start in one second and in one folder. Else null.
static char *slurm_tail(void)
{
    struct slurm_job id = slurm_job_here();
    if (!id.job)
        return NULL;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    AUTO(text_free) char *job = slurm_job_name(id);
    return text_format("-%s-%.*s", job, (int)strcspn(host, "."), host);
}

char *store_default_name(const char *program)
{
    time_t now = time(NULL);
    struct tm local;
    char stamp[32] = "";
    if (localtime_r(&now, &local))
        strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", &local);
    AUTO(text_free) char *tail = slurm_tail();
    char *name = text_format("%.64s-%s%s" FORMAT_FOLDER_SUFFIX,
                             *path_name(program) ? path_name(program) : "job", stamp, tail ?: "");
    // The name is there to be typed into a shell, so it needs no quotes and is not an option.
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == name || !strchr("._-+", *c)))
            *c = '_';
    return name;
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
    store->size = 0;
    store->folder = text_copy(folder);
    return 0;
}

// The job may have removed the file, and another run may have taken its name since.
static bool is_in_place(const struct store *store, const char *path)
{
    struct stat ours, found;
    if (stat(path, &found) < 0)
        return errno != ENOENT && errno != ENOTDIR;
    return fstat(store->fd, &ours) < 0 || ours.st_ino == found.st_ino;
}

void store_remove(struct store *store)
{
    if (store->fd < 0)
        return;
    AUTO(text_free) char *path = text_format("%s/%s", store->folder, store->file_name);
    bool is_ours = is_in_place(store, path);
    // First, since NFS keeps an open file under another name, and the folder would not be empty.
    fd_close(&store->fd);
    if (is_ours && unlink(path) == 0)
        rmdir(store->folder);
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
    store_remove(store);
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

static char *path_inside(const char *parent, const char *name)
{
    return strcmp(parent, ".") == 0 ? text_copy(name) : text_format("%s/%s", parent, name);
}

static int create_inside(struct store *store, const char *parent)
{
    AUTO(text_free) char *path = path_inside(parent, store->default_name);
    return create_folder(store, path);
}

// Empty if it is not set.
static const char *place_at(unsigned index)
{
    const char *places[STORE_PLACES] = {".", getenv("TMPDIR"), "/tmp", getenv("HOME")};
    return places[index] ?: "";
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

static void create_anywhere(struct store *store)
{
    if (store->wanted && !store->has_tried_wanted)
        create_wanted(store, store->wanted);
    store->has_tried_wanted = true;
    while (store->fd < 0 && store->next_place < store->end_place) {
        const char *place = place_at(store->next_place++);
        int rc = *place ? create_inside(store, place) : 0;
        if (rc < 0)
            explain(store, place, rc);
    }
}

void store_open(struct store *store, const char *wanted, const char *program, uint32_t rank,
                uint64_t launch_id, const struct arrival *arrival)
{
    *store = (struct store){.default_name = launch_id ? text_format("%s" FORMAT_FOLDER_SUFFIX, program)
                                                      : store_default_name(program),
                            .file_name = text_format(FORMAT_FILE_NAME, rank),
                            .launch_id = launch_id,
                            .wanted = wanted ? text_copy(wanted) : NULL,
                            .arrival = arrival ? *arrival : (struct arrival){0},
                            .end_place = STORE_PLACES,
                            .fd = -1};
}

void store_open_in_place(struct store *store, const struct store *first, unsigned place)
{
    *store = (struct store){.default_name = text_copy(first->default_name),
                            .file_name = text_copy(first->file_name),
                            .launch_id = first->launch_id,
                            .next_place = place,
                            .end_place = place + 1,
                            .fd = -1};
}

// Only making a file shows that the ranks can.
char *store_reserve(const char *wanted, const char *name, const char *program, uint64_t launch_id,
                    unsigned first_place)
{
    AUTO(store_close)
    struct store store = {.default_name = name ? text_format("%s" FORMAT_FOLDER_SUFFIX, name)
                                               : store_default_name(program),
                          .file_name = text_format(".trial-%jx", (uintmax_t)clock_ns(CLOCK_REALTIME)),
                          .launch_id = launch_id,
                          .wanted = wanted ? text_copy(wanted) : NULL,
                          .next_place = first_place,
                          .end_place = STORE_PLACES,
                          .fd = -1};
    create_anywhere(&store);
    if (!store.folder)
        return NULL;
    char *folder = text_copy(store.folder);
    store_remove(&store);
    return folder;
}

char *store_find(const char *name, uint64_t launch_id, unsigned place)
{
    AUTO(text_free) char *whole_name = text_format("%s" FORMAT_FOLDER_SUFFIX, name);
    AUTO(text_free) char *path = path_inside(place_at(place), whole_name);
    bool is_there =
        *place_at(place) && folder_launch(path) == launch_id && folder_holds(path, FORMAT_FILE_PATTERN);
    return is_there ? text_copy(path) : NULL;
}

char *store_name_for_ranks(const char *directory, const char *wanted, const char *launcher)
{
    AUTO(text_free)
    char *given = *wanted == '/' ? text_copy(wanted) : text_format("%s/%s", directory, wanted);
    AUTO(text_free) char *path = realpath(given, NULL) ?: text_copy(given);
    if (*wanted && !holds_other_things(path))
        return with_tail(path, "ranks");
    AUTO(text_free) char *name = store_default_name(launcher);
    return text_format("%s/%s", path, name);
}

static int start_again(struct store *store)
{
    store->size = 0;
    return ftruncate(store->fd, 0) < 0 || lseek(store->fd, 0, SEEK_SET) < 0 ? -errno : 0;
}

// A file of another size than we left it has been cut or added to.
static int write_rest(struct store *store, struct backup *backup, size_t size)
{
    struct stat status;
    int rc = fstat(store->fd, &status) < 0 ? -errno : 0;
    if (rc == 0 && (size_t)status.st_size != store->size)
        rc = start_again(store);
    AUTO(buffer_free) struct buffer piece = {0};
    for (; rc == 0 && store->size < size; store->size += piece.size)
        rc = backup_read(backup, store->size, MIN(store->size + PIECE_BYTES, size), &piece)
                 ?: file_write_all(store->fd, piece.bytes, piece.size);
    return rc;
}

// -EBADMSG if the file differs from the backup.
static int read_back(struct store *store, struct backup *backup)
{
    AUTO(buffer_free) struct buffer piece = {0};
    for (size_t at = 0; at < store->size; at += piece.size) {
        int rc = backup_read(backup, at, MIN(at + PIECE_BYTES, store->size), &piece);
        AUTO(alloc_free) char *found = alloc_zeroed(piece.size, 1);
        ssize_t got = pread(store->fd, found, piece.size, (off_t)at);
        if (rc < 0 || got < 0)
            return rc ?: -errno;
        if ((size_t)got != piece.size || memcmp(found, piece.bytes, piece.size) != 0)
            return -EBADMSG;
    }
    return 0;
}

// These refuse a write at once if there is no room for it, so a short job need not wait for their disk.
static bool is_local(int fd)
{
    static const uint32_t types[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                                     OVERLAYFS_SUPER_MAGIC};
    struct statfs system = {0};
    fstatfs(fd, &system);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((uint32_t)system.f_type == types[i])
            return true;
    return false;
}

// NFS may report a full disk or quota only at fsync or close (close(2), "Dealing with error returns").
static int flush(int fd)
{
    if (!is_local(fd) && fsync(fd) < 0 && errno != EINVAL && errno != ENOSYS)
        return -errno;
    int twin = dup(fd);
    return twin >= 0 && close(twin) < 0 && errno != EINTR ? -errno : 0;
}

static int write_and_check(struct store *store, struct backup *backup, size_t size)
{
    return write_rest(store, backup, size) ?: flush(store->fd) ?: read_back(store, backup);
}

static int write_for_good(struct store *store, struct backup *backup, size_t size)
{
    int rc = write_and_check(store, backup, size);
    return rc == -EBADMSG ? start_again(store) ?: write_and_check(store, backup, size) : rc;
}

static void write_anywhere(struct store *store, struct backup *backup, size_t size,
                           int (*write_file)(struct store *, struct backup *, size_t))
{
    for (create_anywhere(store); store->fd >= 0; create_anywhere(store)) {
        int rc = write_file(store, backup, size);
        if (rc == 0)
            return;
        explain(store, store->folder, rc == -EBADMSG ? -EIO : rc);
        store_remove(store);
    }
}

void store_write(struct store *store, struct backup *backup, size_t size)
{
    write_anywhere(store, backup, size, write_rest);
}

void store_write_last(struct store *store, struct backup *backup, size_t size)
{
    AUTO(text_free) char *folder = text_copy(store->folder ?: "");
    AUTO(text_free) char *path = text_format("%s/%s", folder, store->file_name);
    if (store->fd >= 0 && !is_in_place(store, path)) {
        store_remove(store);
        create_wanted(store, folder);
    }
    write_anywhere(store, backup, size, write_for_good);
}

void store_follow_launch(struct store *store, bool is_last)
{
    store->follows++;
    bool is_due = is_last || (store->follows & (store->follows - 1)) == 0;
    if (!store->arrival.boot_ns || store->fd < 0 || !is_due || !folder_is_closed(store->folder))
        return;
    store_remove(store);
    store->has_tried_wanted = false;
    store->next_place = 0;
}

void store_close(struct store *store)
{
    fd_close(&store->fd);
    text_free(&store->folder);
    text_free(&store->trouble);
    text_free(&store->wanted);
    text_free(&store->default_name);
    text_free(&store->file_name);
}
