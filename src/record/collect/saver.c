#include "record/collect/saver.h"

#include "base/clock.h"
#include "core/alloc.h"

#include <stdlib.h>

// While it has a write under way, its store is the worker's.
struct saved_file {
    struct store store;
    struct backup *backup;
    struct worker *worker;
    unsigned next_place; // to try if this file is given up
    size_t size;         // that the latest write was given
    bool is_spare, is_busy, has_last_write;
};

struct write_task {
    struct saved_file *file;
    size_t size;
    bool is_last, follows_launch;
};

static void write_file(void *argument)
{
    AUTO(alloc_free) struct write_task *task = argument;
    struct saved_file *file = task->file;
    worker_unlock(NULL);
    if (task->follows_launch)
        store_follow_launch(&file->store, task->is_last);
    (task->is_last ? store_write_last : store_write)(&file->store, file->backup, task->size);
    if (!task->is_last)
        backup_spill(file->backup);
    worker_lock();
    file->is_busy = false;
}

static void remove_file(void *file)
{
    worker_unlock(NULL);
    store_remove(&((struct saved_file *)file)->store);
    worker_lock();
}

static void start_write(struct saver *saver)
{
    struct saved_file *file = saver->file;
    struct write_task *task = alloc_zeroed(1, sizeof *task);
    *task = (struct write_task){file, saver->size, saver->is_ending, saver->follows_launch && file->size};
    file->size = saver->size;
    file->has_last_write = saver->is_ending;
    file->is_busy = true;
    worker_add(file->worker, write_file, task);
}

void saver_open(struct saver *saver, struct saver_workers *workers, const struct store *store)
{
    struct saved_file *file = alloc_zeroed(1, sizeof *file);
    *saver = (struct saver){workers, BACKUP_EMPTY, .file = file, .first_file = file};
    // With no wanted place, the first is the current folder.
    *file = (struct saved_file){*store, &saver->backup, &workers->usual, .next_place = !store->wanted};
}

void saver_close(struct saver *saver)
{
    store_close(&saver->first_file->store);
    free(saver->first_file);
    backup_free(&saver->backup);
    free(saver->folder);
    free(saver->trouble);
}

void saver_append(struct saver *saver, const void *bytes, size_t size)
{
    backup_append(&saver->backup, bytes, size);
    saver->size += size;
}

// Should its disk come back, the first file is completed, and a spare one is removed.
static void give_up(struct saver *saver)
{
    struct saved_file *file = saver->file;
    saver->has_given_up = true;
    if (file->is_spare) {
        worker_add(file->worker, remove_file, file);
    } else {
        start_write(saver);
        text_free(&saver->trouble);
        saver->trouble = text_format("the disk of %s did not answer in time",
                                     saver->folder ?: file->store.wanted ?: "this folder");
    }
    text_free(&saver->folder);
}

static void move_on(struct saver *saver)
{
    unsigned place = saver->file->next_place;
    saver->file = NULL;
    if (place == STORE_PLACES)
        return;
    saver->file = alloc_zeroed(1, sizeof *saver->file);
    *saver->file = (struct saved_file){.backup = &saver->backup,
                                       .worker = &saver->workers->spare[place],
                                       .next_place = place + 1,
                                       .is_spare = true};
    store_open_in_place(&saver->file->store, &saver->first_file->store, place);
}

static void take_result(struct saver *saver)
{
    struct store *store = &saver->file->store;
    text_free(&saver->folder);
    saver->folder = store->folder ? text_copy(store->folder) : NULL;
    if (!saver->trouble) {
        saver->trouble = store->trouble;
        store->trouble = NULL;
    }
    text_free(&store->trouble);
}

bool saver_advance(struct saver *saver, bool is_overdue)
{
    for (struct saved_file *file; (file = saver->file);) {
        if (file->is_busy) {
            uint64_t patience_s = file->is_spare ? SPARE_PATIENCE_S : DISK_PATIENCE_S;
            bool hangs = worker_stalled_ns(file->worker) >= patience_s * NS_PER_S;
            if (!saver->is_ending || !(hangs || (is_overdue && !file->is_spare)))
                return false;
            give_up(saver);
            move_on(saver);
            continue;
        }
        take_result(saver);
        if (file->is_spare && file->size && !saver->folder)
            move_on(saver);
        else if (file->size < saver->size || saver->is_ending > file->has_last_write)
            start_write(saver);
        else
            break;
    }
    return true;
}
