#include "record/collect/files/rank_files.h"

#include "channel/probe.h"
#include "core/alloc.h"
#include "core/match.h"
#include "record/collect/allowance.h"
#include "record/collect/files/mounts.h"
#include "record/collect/files/path_set.h"
#include "record/collect/model/job.h"
#include "record/secrets/secrets.h"
#include "record/system/procfs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_SITES = 4096, MOST_READS_OF_MOUNTS = 16 };

struct rank_files {
    struct path_tree tree;
    VEC(void *) nodes;
    VEC(struct file_sum *) sums;
    struct table sites;
    struct path_set paths;
    mount_list mounts;
    unsigned reads_of_mounts;
    struct allowance allowance;
    uint64_t written_us;
};

struct indexed_site {
    uint32_t name, stack;
    struct file_sum *sum;
};

static void *take_node(struct path_tree *tree, size_t bytes)
{
    struct rank_files *files = (struct rank_files *)tree;
    void *node = alloc_zeroed(1, bytes);
    VEC_PUSH(&files->nodes, node);
    return node;
}

uint32_t path_intern_masked(struct profile *profile, const char *path)
{
    // Libraries ask whether a URL is a file. Its password is known by the two slashes, of which a path
    // keeps one.
    AUTO(buffer_free) struct buffer whole = {0}, masked = {0};
    for (const char *at = path; *at; at++) {
        buffer_append(&whole, at, 1);
        if (*at == ':' && at[1] == '/' && at[2] != '/')
            buffer_text(&whole, "/");
    }
    buffer_append(&whole, "", 1);
    secrets_mask_command(whole.bytes, whole.size, &masked);
    return profile_intern(profile, masked.bytes);
}

static struct file_sum *add_sum(struct job *job, struct tally row, const char *forms)
{
    struct file_sum *sum = alloc_zeroed(1, sizeof *sum);
    sum->row = row;
    sum->row.forms = profile_intern(job->recording.profile, forms);
    VEC_PUSH(&job->files->sums, sum);
    return sum;
}

struct file_sum *rank_files_find(struct job *job, const char *name)
{
    if (!job->files) {
        job->files = alloc_zeroed(1, sizeof *job->files);
        job->files->tree.take = take_node;
        job->files->sites = TABLE_OF(struct indexed_site, sum);
    }
    static const char *const nameless[] = {FILE_NAME_PIPE, FILE_NAME_SOCKET, FILE_NAME_TERMINAL,
                                           FILE_NAME_EVENTS, FILE_NAME_UNKNOWN};
    size_t kind = 0;
    while (kind + 1 < COUNT_OF(nameless) && strcmp(name, nameless[kind]) != 0)
        kind++;
    unsigned mode = PATH_MAY_ADD | PATH_IS_WRITTEN;
    struct path_node *node = *name == '/'
                                 ? path_tree_find(&job->files->tree, (struct path_place){0}, name, mode).node
                                 : path_tree_find_nameless(&job->files->tree, nameless[kind], mode);
    if (!node->value) {
        char text[PATH_TEXT_BYTES];
        path_node_text(node, text);
        struct tally row = {.key = node->flags & (PATH_SYSTEM | PATH_PACKAGES),
                            .kind = TALLY_FILE,
                            .name = path_intern_masked(job->recording.profile, text)};
        // Two names may be one after masking, and the rows of both must add up.
        row.key |= (uint64_t)job->files->sums.count << 8;
        struct file_sum *sum = add_sum(job, row, FILE_FORMS);
        node->value = sum;
        sum->node = node;
    }
    return node->value;
}

struct file_sum *rank_files_find_site(struct job *job, const struct file_sum *file, uint32_t stack)
{
    struct indexed_site key = {file->row.name, stack};
    struct table *sites = &job->files->sites;
    struct indexed_site *site =
        sites->count < MOST_SITES ? table_upsert(sites, &key, NULL) : table_find(sites, &key);
    if (site && !site->sum)
        site->sum = add_sum(job, (struct tally){.kind = TALLY_FILE_SITE, .name = key.name, .stack = stack},
                            FILE_SITE_FORMS);
    return site ? site->sum : NULL;
}

void rank_files_count_path(struct job *job, struct file_sum *file, uint64_t path_hash)
{
    uint64_t count = path_set_add(&job->files->paths, path_hash);
    if (!count)
        return;
    file->counters[FILE_DISTINCT] += count;
    // Forty bits are enough, and take less room. It replaces an empty place, or else the highest.
    uint64_t *sketch = file->counters + FILE_SKETCH, *highest = sketch, hash = (path_hash >> 24) + 1;
    for (uint64_t *at = sketch; at < sketch + FILE_SKETCH_HASHES; at++)
        highest = *at - 1 > *highest - 1 ? at : highest;
    if (hash - 1 < *highest - 1)
        *highest = hash;
}

// A file system that an automounter brings may be new.
static uint32_t find_mount(struct job *job, const struct file_sum *file, uint64_t device)
{
    struct rank_files *files = job->files;
    char path[PATH_TEXT_BYTES];
    path_node_text(file->node, path);
    if (*path != '/')
        return 0;
    uint32_t id = mounts_find(&files->mounts, device, path);
    AUTO(buffer_free) struct buffer text = {0};
    if ((!id || (device && files->mounts.items[id - 1].device != device)) &&
        files->reads_of_mounts++ < MOST_READS_OF_MOUNTS && proc_read_whole(0, 0, "self/mountinfo", &text)) {
        mounts_parse(&files->mounts, text.bytes ?: "");
        id = mounts_find(&files->mounts, device, path);
    }
    struct mount_point *mount = id ? &files->mounts.items[id - 1] : NULL;
    if (mount && !mount->is_saved) {
        struct profile *profile = job->recording.profile;
        mount->is_saved = true;
        recording_write(&job->recording, ROW_FILE_SYSTEM,
                        &(struct file_system){job->recording.rank, id,
                                              path_intern_masked(profile, mount->path),
                                              profile_intern(profile, mount->type)});
    }
    return id;
}

static void update_mount(struct job *job, struct file_sum *sum)
{
    uint64_t device = sum->counters[FILE_DEVICE];
    if (sum->node && sum->device != device + 1) {
        sum->device = device + 1;
        sum->mount = find_mount(job, sum, device);
    }
}

static bool is_in_memory(struct job *job, struct file_sum *file)
{
    update_mount(job, file);
    return S_ISREG(file->counters[FILE_MODE]) &&
           (starts_with(file->node->name, "memfd:") ||
            (file->mount && strcmp(job->files->mounts.items[file->mount - 1].type, "tmpfs") == 0));
}

struct written_bytes rank_files_written_bytes(struct job *job)
{
    struct written_bytes written = {0};
    for (size_t i = 0; job->files && i < job->files->sums.count; i++) {
        struct file_sum *sum = job->files->sums.items[i];
        uint64_t bytes = sum->node ? sum->counters[FILE_WRITTEN_BYTES] : 0;
        if (bytes && is_in_memory(job, sum))
            written.to_memory += bytes;
        else
            written.elsewhere += since(sum->counters[FILE_SENT_BYTES], bytes);
    }
    return written;
}

// Returns how many rows it wrote.
static uint32_t write_sum(struct job *job, struct file_sum *sum, uint64_t now_us, double tick_ns)
{
    update_mount(job, sum);
    struct profile *profile = job->recording.profile;
    const char *forms = profile_string(profile, sum->row.forms);
    uint32_t rows = 0, tally = 0;
    sum->row.thread = job->first_thread;
    for (uint32_t i = 0; forms[i]; i++) {
        uint64_t now = i == FILE_DEVICE ? sum->mount : sum->counters[i];
        if (now == sum->written[i])
            continue;
        uint64_t value = counter_is_sum(forms[i]) ? now - sum->written[i] : now;
        if (forms[i] == COUNTER_TICKS)
            value = (uint64_t)MIN((double)value * tick_ns + 0.5, (double)INT64_MAX);
        sum->written[i] = now;
        tally = tally ?: profile_define(profile, ROW_TALLY, &sum->row);
        recording_write(&job->recording, ROW_COUNT, &(struct count){now_us, value, tally, i});
        rows++;
    }
    if (rows && job->files->written_us < job->recording.slice_start_us)
        recording_write(&job->recording, ROW_COUNT_SPAN,
                        &(struct count_span){now_us, job->files->written_us, tally});
    return rows;
}

void rank_files_write(struct job *job, uint64_t now_ns, bool is_last)
{
    struct rank_files *files = job->files;
    uint64_t now_us = job_time_us(job, now_ns);
    if (!files || !job->first_thread || !allowance_end_slice(&files->allowance, now_us, is_last))
        return;
    files->written_us = files->written_us ?: job->recording.slice_start_us;
    double tick_ns = moment_ns_per_tick(job->survey->start);
    VEC_EACH (sum, &files->sums)
        files->allowance.spent_rows += write_sum(job, *sum, now_us, tick_ns);
    files->written_us = now_us;
}

void rank_files_free(struct rank_files **pointer)
{
    struct rank_files *files = *pointer;
    if (!files)
        return;
    VEC_EACH (node, &files->nodes)
        free(*node);
    VEC_EACH (sum, &files->sums)
        free(*sum);
    vec_free(&files->nodes);
    vec_free(&files->sums);
    table_free(&files->sites);
    path_set_free(&files->paths);
    mounts_free(&files->mounts);
    free(files);
    *pointer = NULL;
}
