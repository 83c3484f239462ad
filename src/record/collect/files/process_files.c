#include "record/collect/files/process_files.h"

#include "core/alloc.h"
#include "record/collect/files/mapped.h"
#include "record/collect/files/rank_files.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"

#include <stdlib.h>

struct live_file {
    uint64_t key; // of a site, a number that no file has
    struct file_sum *sum;
    const volatile uint64_t *counters;
    uint64_t seen[FILE_SUMS];
};

struct process_files {
    struct table tallies;
    struct mapped_files mapped;
};

static struct file_sum *file_with_key(const struct live_process *process, uint32_t key)
{
    const struct live_file *file =
        process->files ? table_find(&process->files->tallies, &(uint64_t){key}) : NULL;
    return file ? file->sum : NULL;
}

void files_on_tally(struct live_process *process, const struct tally_record *record,
                    const volatile uint64_t *counters, struct cursor name, uint32_t stack)
{
    if (!process->files) {
        process->files = alloc_zeroed(1, sizeof *process->files);
        process->files->tallies = TABLE_OF(struct live_file, sum);
    }
    struct table *tallies = &process->files->tallies;
    struct live_file file = {(uint32_t)record->key, .counters = counters};
    const struct file_sum *known = file_with_key(process, (uint32_t)record->key);
    if (record->kind == TALLY_FILE && record->counter_count == FILE_JOB_COUNTERS && !known) {
        AUTO(text_free) char *text = text_format("%.*s", (int)cursor_remaining(&name), (const char *)name.at);
        file.sum = rank_files_find(process->job, text);
    } else if (record->kind == TALLY_FILE_SITE && record->counter_count == FILE_SITE_COUNTERS && known) {
        file.key = UINT64_MAX - tallies->count;
        file.sum = rank_files_find_site(process->job, known, stack);
    }
    if (file.sum)
        *(struct live_file *)table_upsert(tallies, &file, NULL) = file;
}

void files_on_record(struct live_process *process, const struct record *record)
{
    const struct file_record *path = (const struct file_record *)record;
    struct file_sum *file = file_with_key(process, path->key);
    if (record->size >= sizeof(struct mapping_record)) {
        const struct mapping_record *mapping = (const struct mapping_record *)record;
        process->job->resources.agents.of[USED_READ_BYTES] += mapping->own_read_bytes;
        if (file)
            mapped_files_add_told(&process->files->mapped, file, mapping->inode, mapping->mapped_kib);
    } else if (file) {
        rank_files_count_path(process->job, file, path->path_hash);
    }
}

static void gather(struct live_file *file)
{
    uint64_t *total = file->sum->counters;
    bool is_site = file->sum->row.kind == TALLY_FILE_SITE;
    for (size_t i = 0; i < (is_site ? FILE_SITE_LARGEST : FILE_SUMS); i++) {
        uint64_t now = file->counters[i];
        total[i] += since(file->seen[i], now);
        file->seen[i] = MAX(file->seen[i], now);
    }
    if (is_site) {
        uint64_t largest = file->counters[FILE_SITE_LARGEST];
        total[FILE_SITE_LARGEST] = MAX(total[FILE_SITE_LARGEST], largest);
        return;
    }
    for (size_t i = FILE_SUMS; i < FILE_JOB_COUNTERS; i++)
        total[i] = total[i] ?: file->counters[i];
}

void files_gather(struct live_process *process, bool is_last)
{
    struct process_files *files = process->files;
    if (!files)
        return;
    TABLE_EACH (struct live_file, file, &files->tallies)
        gather(file);
    if (!is_last) {
        mapped_files_look(&files->mapped, process);
        return;
    }
    table_free(&files->tallies);
    table_free(&files->mapped.regions);
    table_free(&files->mapped.inodes);
    free(files);
    process->files = NULL;
}
