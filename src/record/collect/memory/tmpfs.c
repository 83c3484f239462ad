// Files are sought at first, and then when the machine's shared memory moves. A file is then the job's if it
// is the user's, is newer than the job, and a process of the job has it open; or if the job has written that
// much to files in memory.
#include "record/collect/memory/tmpfs.h"

#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "record/collect/files/process_files.h"
#include "record/collect/files/rank_files.h"
#include "record/collect/memory/model.h"
#include "record/collect/model/collector.h"
#include "record/system/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_CHANGE_KIB = 4096, MOST_ENTRIES = 50000, MOST_DEPTH = 8, MOST_NAMED_FILES = 8 };

#define CLOCK_SLACK_NS (100 * NS_PER_MS)
#define FIRST_SEARCH_NS (40 * NS_PER_MS) // a job that ends sooner pays for none
#define MOST_CREDIT_NS (50 * NS_PER_MS)

void tmpfs_free(struct tmpfs_files *files)
{
    VEC_EACH (mount, &files->mounts)
        free(mount->folder);
    vec_free(&files->mounts);
    TABLE_EACH (struct tmpfs_file, file, &files->files) {
        free(file->path);
        free(file->handle);
    }
    table_free(&files->files);
    free(files->cgroup_file);
}

// Lines are "SOURCE FOLDER TYPE ...".
static void read_mounts(struct tmpfs_files *files)
{
    AUTO(buffer_free) struct buffer text = {0};
    if (files->mounts.count || !proc_read_whole(0, 0, "self/mounts", &text))
        return;
    char folder[1024], type[32];
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));)
        if (sscanf(line, "%*s %1023s %31s", folder, type) == 2)
            VEC_PUSH(&files->mounts,
                     (struct mount){text_format("%s/", folder[1] ? folder : ""), strcmp(type, "tmpfs") == 0});
}

// The last of those with the longest folder.
static const struct mount *mount_of(struct tmpfs_files *files, const char *path)
{
    read_mounts(files);
    const struct mount *found = NULL;
    VEC_EACH (mount, &files->mounts)
        if (starts_with(path, mount->folder) && (!found || strlen(mount->folder) >= strlen(found->folder)))
            found = mount;
    return found;
}

bool tmpfs_holds(struct tmpfs_files *files, const char *path)
{
    const struct mount *mount = mount_of(files, path);
    return starts_with(path, "/memfd:") || (mount && mount->is_tmpfs);
}

struct search {
    struct tmpfs_files *files;
    struct job *job;
    uint64_t unclaimed_bytes; // that the job has written, and that no file is yet known to hold
    uint32_t entries;
};

static bool look_up(const char *handle, struct statx *status)
{
    return statx(AT_FDCWD, handle, starts_with(handle, "/proc/") ? 0 : AT_SYMLINK_NOFOLLOW,
                 STATX_BASIC_STATS | STATX_BTIME, status) == 0;
}

static struct tmpfs_file key_of(const struct statx *status)
{
    return (struct tmpfs_file){(uint64_t)status->stx_dev_major << 32 | status->stx_dev_minor,
                               status->stx_ino};
}

// A tmpfs has times of birth from Linux 5.18. Its clock is the coarse one, which lags.
static bool is_users_and_new(const struct job *job, const struct statx *status)
{
    struct statx_timestamp time = status->stx_mask & STATX_BTIME ? status->stx_btime : status->stx_mtime;
    uint64_t start_ns = profile_rank(job->recording.profile, job->recording.rank)->start_epoch_us * NS_PER_US;
    return status->stx_uid == geteuid() &&
           (uint64_t)time.tv_sec * NS_PER_S + time.tv_nsec + CLOCK_SLACK_NS >= start_ns;
}

static bool is_another_ranks(const struct job *job, const struct tmpfs_file *key)
{
    VEC_EACH (other, &job->collector->jobs)
        if (*other != job && (*other)->memory && (*other)->memory->files.files.count &&
            table_find(&(*other)->memory->files.files, key))
            return true;
    return false;
}

static void consider(struct search *search, const char *path, const char *handle, const struct statx *status,
                     bool is_open)
{
    struct tmpfs_file key = key_of(status), *file = table_find(&search->files->files, &key);
    uint64_t bytes = status->stx_blocks * 512;
    if (!file &&
        (!S_ISREG(status->stx_mode) || !is_users_and_new(search->job, status) ||
         is_another_ranks(search->job, &key) || (!is_open && status->stx_size > search->unclaimed_bytes)))
        return;
    if (!file) {
        file = table_upsert(&search->files->files, &key, NULL);
        search->unclaimed_bytes = since(status->stx_size, search->unclaimed_bytes);
    }
    free(file->path);
    free(file->handle);
    *file = (struct tmpfs_file){key.device, key.inode, text_copy(path),
                                text_copy(status->stx_nlink ? path : handle), bytes};
}

static void search_descriptors(struct search *search, uint32_t pid)
{
    AUTO(text_free) char *folder = text_format("/proc/%u/fd", pid);
    DIR *list = opendir(folder);
    for (const struct dirent *entry; list && search->entries++ < MOST_ENTRIES && (entry = readdir(list));) {
        char path[PATH_MAX];
        ssize_t size = readlinkat(dirfd(list), entry->d_name, path, sizeof path - 1);
        path[MAX(size, 0)] = 0;
        AUTO(text_free) char *handle = text_format("%s/%s", folder, entry->d_name);
        struct stat link;
        struct statx status;
        // The link's own mode says whether the file is open for writing: see proc_pid_fd(5).
        if (*path == '/' && tmpfs_holds(search->files, path) && lstat(handle, &link) == 0 &&
            link.st_mode & S_IWUSR && look_up(handle, &status))
            consider(search, path, handle, &status, true);
    }
    if (list)
        closedir(list);
}

// `folder` ends in a slash. Nothing that is mounted below it is touched.
static void search_folder(struct search *search, const char *folder, int depth)
{
    DIR *list = depth < MOST_DEPTH ? opendir(folder) : NULL;
    for (const struct dirent *entry; list && search->entries++ < MOST_ENTRIES && (entry = readdir(list));) {
        AUTO(text_free)
        char *path = text_format("%s%s", folder, entry->d_name), *below = text_format("%s/", path);
        struct statx status;
        if (fits_pattern(entry->d_name, ".?(.)") ||
            mount_of(search->files, below) != mount_of(search->files, folder) || !look_up(path, &status))
            continue;
        if (S_ISDIR(status.stx_mode))
            search_folder(search, below, depth + 1);
        else
            consider(search, path, path, &status, false);
    }
    if (list)
        closedir(list);
}

static void look_again(struct tmpfs_files *files)
{
    AUTO(table_free) struct table before = files->files;
    files->files = TABLE_OF(struct tmpfs_file, path);
    TABLE_EACH (struct tmpfs_file, file, &before) {
        struct statx status;
        if (look_up(file->handle, &status) && status.stx_ino == file->inode) {
            file->bytes = status.stx_blocks * 512;
            *(struct tmpfs_file *)table_upsert(&files->files, file, NULL) = *file;
        } else {
            free(file->path);
            free(file->handle);
        }
    }
}

// What the job was seen to write to such files. Not all writes are seen, as in a static program, so it is at
// least what is not known to have gone to a disk, a pipe or a device.
static uint64_t written_to_memory(struct job *job)
{
    VEC_EACH (process, &job->processes)
        files_gather(*process, false);
    struct written_bytes seen = rank_files_written_bytes(job);
    const uint64_t *total = job->resources.total.of;
    return MAX(seen.to_memory,
               since(MAX(seen.elsewhere, total[USED_DISK_WRITTEN_BYTES]), total[USED_WRITTEN_BYTES]));
}

static void search(struct tmpfs_files *files, struct job *job)
{
    struct search search = {files, job};
    look_again(files);
    VEC_EACH (process, &job->processes)
        if (!(*process)->end_ns && !(*process)->is_foreign)
            search_descriptors(&search, (*process)->pid);
    search.unclaimed_bytes = written_to_memory(job);
    TABLE_EACH (const struct tmpfs_file, file, &files->files)
        search.unclaimed_bytes = since(file->bytes, search.unclaimed_bytes);
    // A file that was being written as the counts were read is a little ahead of them.
    search.unclaimed_bytes += search.unclaimed_bytes / 16;
    read_mounts(files);
    VEC_EACH (mount, &files->mounts)
        if (mount->is_tmpfs && search.unclaimed_bytes >= LEAST_CHANGE_KIB * 1024 &&
            !fits_pattern(mount->folder, "/@(|dev/|run/|sys/*|proc/*)") &&
            mount_of(files, mount->folder) == mount)
            search_folder(&search, mount->folder, 0);
    files->file_bytes = 0;
    TABLE_EACH (const struct tmpfs_file, file, &files->files)
        files->file_bytes += file->bytes;
}

// The job cannot keep more than its cgroup is charged for.
static uint64_t charged_bytes(struct tmpfs_files *files, const struct job *job)
{
    if (!files->cgroup_file) {
        AUTO(cgroup_view_free) struct cgroup_view view;
        cgroup_view_read(job->pid, &view);
        files->cgroup_file = cgroup_memory_stat_file(&view) ?: text_copy("");
    }
    AUTO(buffer_free) struct buffer text = {0};
    AUTO(error_free) struct error *err = file_read(files->cgroup_file, 1 << 20, &text);
    return err ? UINT64_MAX
               : proc_labelled(text.bytes, "total_shmem ", proc_labelled(text.bytes, "shmem ", UINT64_MAX));
}

// All shared memory that is mapped is taken to be of these files, so no page counts twice.
static uint64_t mapped_bytes(const struct job *job)
{
    uint64_t kib = 0;
    AUTO(buffer_free) struct buffer text = {0};
    VEC_EACH (entry, &job->processes) {
        const struct live_process *process = *entry;
        if (process->end_ns || process->has_vanished || process->is_foreign)
            continue;
        const char *status = proc_read_whole(process->pid, 0, "status", &text) ? text.bytes : "";
        kib += MAX(proc_labelled(status, "RssShmem:", 0),
                   since(proc_labelled(status, "RssFile:", 0), process->shared_kib));
    }
    return kib * 1024;
}

void tmpfs_poll(struct tmpfs_files *files, struct job *job, uint64_t now_ns)
{
    uint64_t machine_kib = job->survey->machine_shared_kib;
    if (since(job->start_ns, now_ns) < FIRST_SEARCH_NS)
        return;
    // The kernel's count lags, and a writer's counts may come a poll late: so a move is searched for twice.
    if (!files->searched_kib ||
        MAX(machine_kib, files->searched_kib) - MIN(machine_kib, files->searched_kib) >= LEAST_CHANGE_KIB)
        files->owed_searches = 2;
    if (files->owed_searches && budget_debt_ns(&files->searches, now_ns) <= MOST_CREDIT_NS) {
        budget_begin(&files->searches);
        search(files, job);
        budget_end(&files->searches, now_ns);
        files->searched_kib = machine_kib + 1;
        files->owed_searches--;
    }
    // Files that have gone since the last search have left the machine's count.
    uint64_t bytes = since(since(machine_kib + 1, files->searched_kib) * 1024, files->file_bytes);
    files->unmapped_bytes =
        bytes < LEAST_CHANGE_KIB * 1024 ? 0 : since(mapped_bytes(job), MIN(bytes, charged_bytes(files, job)));
}

void tmpfs_add_lines(const struct tmpfs_files *files, struct profile *profile, struct snapshot *snapshot)
{
    if (!files->unmapped_bytes)
        return;
    TABLE_EACH (const struct tmpfs_file, file, &files->files) {
        size_t length = strlen(file->path) - (ends_with(file->path, " (deleted)") ? strlen(" (deleted)") : 0);
        if (file->bytes < files->file_bytes / MOST_NAMED_FILES && !starts_with(file->path, "/memfd:"))
            length = (size_t)(path_name(file->path) - file->path);
        double bytes = (double)file->bytes * (double)files->unmapped_bytes / (double)files->file_bytes;
        snapshot_add(
            snapshot,
            (struct holder){HOLDING_TMPFS, .name = profile_intern_bytes(profile, file->path, length)}, bytes,
            0);
    }
}
