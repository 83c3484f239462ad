#include "record/collect/files/mapped.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "core/match.h"
#include "record/collect/files/rank_files.h"
#include "record/collect/memory/memory.h"
#include "record/collect/model/process.h"

#include <stdlib.h>
#include <string.h>

enum { NOTABLE_KIB = 8 << 10, MOST_INODES = 1 << 16 };

struct mapped_region {
    uint64_t start, name_hash;
    uint64_t resident_kib;
};

enum witness { POLLED, TOLD };

struct mapped_inode {
    uint64_t number;
    uint64_t kib[2]; // by witness
};

// Returns the bytes that the other witness has not counted.
static uint64_t add_kib(struct mapped_files *mapped, uint64_t inode, enum witness witness, uint64_t kib)
{
    if (!mapped->inodes.count)
        mapped->inodes = TABLE_OF(struct mapped_inode, kib);
    // Overlayfs may put a layer's number in the high bits (xino, in Documentation/filesystems/overlayfs.rst).
    struct mapped_inode key = {(uint32_t)inode};
    struct mapped_inode *sums = mapped->inodes.count < MOST_INODES ? table_upsert(&mapped->inodes, &key, NULL)
                                                                   : table_find(&mapped->inodes, &key);
    if (!sums)
        return witness == TOLD ? kib << 10 : 0;
    uint64_t before_kib = MAX(sums->kib[POLLED], sums->kib[TOLD]);
    sums->kib[witness] += kib;
    return since(before_kib, sums->kib[witness]) << 10;
}

void mapped_files_add_told(struct mapped_files *mapped, struct file_sum *file, uint64_t inode, uint64_t kib)
{
    file->counters[FILE_MAPPED_BYTES] += add_kib(mapped, inode, TOLD, kib);
}

// Each mapping is "START-END PERMISSIONS OFFSET DEVICE INODE PATH", and then lines that begin with a capital
// (proc_pid_smaps(5)). Its pages that were written in private are no longer the file's.
static void count_mapping(struct mapped_files *mapped, struct live_process *process, const char *text,
                          struct table *regions)
{
    const char *end = strchrnul(text, '\n'), *start = memchr(text, '/', (size_t)(end - text));
    uint64_t address = strtoull(text, NULL, 16);
    if (!start)
        return;
    AUTO(text_free) char *path = text_format("%.*s", (int)(end - start), start);
    bool is_memory =
        strstr(path, " (deleted)") || (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/"));
    if (is_memory || fits_pattern(path, "@(*.so|*.so.*|/usr/lib/*)") || space_find(&process->space, address))
        return;
    struct mapped_region key = {address, hash_bytes(path, strlen(path))};
    const struct mapped_region *before = mapped->regions.count ? table_find(&mapped->regions, &key) : NULL;
    uint64_t kib = since(proc_labelled(end, "Anonymous:", 0), proc_labelled(end, "Rss:", 0));
    uint64_t counted_kib = before ? before->resident_kib : 0;
    ((struct mapped_region *)table_upsert(regions, &key, NULL))->resident_kib = MAX(kib, counted_kib);
    const char *inode = text;
    for (int i = 0; i < 4; i++)
        inode += strcspn(inode, " /") + 1;
    if (kib > counted_kib)
        rank_files_find(process->job, path)->counters[FILE_MAPPED_BYTES] +=
            add_kib(mapped, strtoull(inode, NULL, 10), POLLED, kib - counted_kib);
}

void mapped_files_look(struct mapped_files *mapped, struct live_process *process)
{
    uint64_t data_kib = memory_mapped_data_kib(process), now_ns = clock_ns(CLOCK_MONOTONIC);
    mapped->data_kib = MIN(mapped->data_kib, data_kib);
    if (process->is_foreign || data_kib < mapped->data_kib + NOTABLE_KIB ||
        budget_debt_ns(&mapped->looks, now_ns))
        return;
    budget_begin(&mapped->looks);
    AUTO(buffer_free) struct buffer text = {0};
    if (!proc_read_whole(process->pid, 0, "smaps", &text))
        return;
    struct table regions = TABLE_OF(struct mapped_region, resident_kib);
    for (const char *line = text.bytes, *end; line && (end = strchr(line, '\n')); line = end + 1)
        if (*line < 'A' || *line > 'Z')
            count_mapping(mapped, process, line, &regions);
    table_free(&mapped->regions);
    mapped->regions = regions;
    mapped->data_kib = data_kib;
    budget_end(&mapped->looks, now_ns);
}
