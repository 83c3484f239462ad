#include "record/collect/naming/generated_files.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "record/system/procfs.h"
#include "unwind/jit.h"

#include <stdlib.h>
#include <string.h>

#define FILE_TIME_SLACK_NS (2 * NS_PER_S)

enum { MOST_TEXT_BYTES = 16 << 20, PIECE_BYTES = 64 << 10 };

// The last of NSpid: see proc_pid_status(5).
static uint32_t innermost_pid(uint32_t pid)
{
    AUTO(buffer_free) struct buffer status = {0};
    char *line = proc_read_whole(pid, 0, "status", &status) ? strstr(status.bytes, "\nNSpid:") : NULL;
    if (!line)
        return pid;
    *strchrnul(line + 1, '\n') = 0;
    const char *last = strrchr(line, '\t');
    return last ? (uint32_t)strtoul(last, NULL, 10) : pid;
}

bool generated_map_is_left_over(uint64_t modified_ns, uint64_t age_ns)
{
    return since(modified_ns, clock_ns(CLOCK_REALTIME)) > age_ns + FILE_TIME_SLACK_NS;
}

static void read_perf_map(struct generated_files *files)
{
    char inside[PERF_MAP_PATH_BYTES], piece[PIECE_BYTES];
    perf_map_path(innermost_pid(files->pid), inside);
    AUTO(text_free) char *path = text_format("/proc/%u/root%s", files->pid, inside);
    if (!perf_map_has_grown(&files->map, path))
        return;
    size_t size;
    while (files->text.size < MOST_TEXT_BYTES &&
           (size = perf_map_read(&files->map, path, piece, sizeof piece)))
        buffer_append(&files->text, piece, size);
    struct proc_stat stat;
    if (proc_read_stat(NULL, files->pid, 0, &stat) &&
        generated_map_is_left_over(files->map.modified_ns, since(stat.started_ns, clock_ns(CLOCK_BOOTTIME))))
        buffer_free(&files->text);
}

static void read_files(void *argument)
{
    struct generated_files *files = argument;
    worker_unlock("/tmp");
    read_perf_map(files);
    worker_lock();
    while (files->searched < files->candidates.count) {
        const struct mapping *mapping = &files->candidates.items[files->searched++];
        AUTO(text_free) char *path = text_format("/proc/%u/root%s", files->pid, mapping->binary->path);
        worker_unlock(mapping->binary->path);
        uint64_t descriptor = jit_descriptor_in(path);
        worker_lock();
        if (descriptor)
            VEC_PUSH(&files->descriptors, mapping->bias + descriptor);
    }
    files->is_ready = true;
    if (files->is_abandoned)
        generated_files_free(&files);
}

static bool is_candidate(const struct generated_files *files, const struct mapping *mapping)
{
    VEC_EACH (known, &files->candidates)
        if (known->start == mapping->start && known->binary == mapping->binary)
            return true;
    return false;
}

void generated_files_read(struct generated_files *files, struct space *space)
{
    VEC_EACH (mapping, &space->mappings)
        if (!mapping->binary->origin &&
            (mapping->binary->is_program || jit_may_be_in(mapping->binary->path)) &&
            !is_candidate(files, mapping))
            VEC_PUSH(&files->candidates, *mapping);
    files->pid = space->pid;
    files->is_ready = false;
    worker_add(&space->binaries->worker, read_files, files);
}

void generated_files_free(struct generated_files **files)
{
    struct generated_files *self = *files;
    *files = NULL;
    if (self && !self->is_ready) {
        self->is_abandoned = true;
    } else if (self) {
        vec_free(&self->candidates);
        vec_free(&self->descriptors);
        buffer_free(&self->text);
        free(self);
    }
}
