#include "record/collect/files/wait_objects.h"

#include "core/alloc.h"
#include "core/match.h"
#include "record/collect/files/rank_files.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/system/peers.h"
#include "record/system/system_calls.h"
#include "unwind/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Past so many, a path is folded as in the table of files. Past twice as many, new peers are not named.
enum { MOST_OBJECTS = 1024 };

// Searches for a peer get one part in this of the time, and some to start with.
enum { TIME_SHARE = 200, FIRST_CREDIT_NS = 20 * NS_PER_MS };

struct wait_objects {
    struct table names, peers;
    uint64_t spent_ns;
};

struct known_peer {
    uint64_t inode;
    uint32_t pid, fd;   // of the one who waits
    uint32_t other_pid; // of a pipe
    uint32_t name;      // string: of a socket
};

// The job's own processes, and those that the shell started beside sonde.
static uint32_t find_other_end(const struct live_process *process, int fd)
{
    AUTO(vec_free) id_list pids = {0};
    const struct job *job = process->job;
    for (size_t i = job->processes.count; i-- > 0;)
        if (!job->processes.items[i]->end_ns && !job->processes.items[i]->is_foreign)
            VEC_PUSH(&pids, job->processes.items[i]->pid);
    struct proc_stat root, supervisor;
    if (proc_read_stat(NULL, job->pid, 0, &root) && proc_read_stat(NULL, root.parent_pid, 0, &supervisor)) {
        proc_list_children(supervisor.parent_pid, supervisor.parent_pid, &pids);
        VEC_PUSH(&pids, supervisor.parent_pid);
    }
    return pipe_find_other_end(process->pid, fd, &pids);
}

static char *describe_peer(struct live_process *process, int fd, const char *link)
{
    struct job *job = process->job;
    struct wait_objects *objects = job->wait_objects;
    bool is_pipe = starts_with(link, "pipe:"), is_new;
    if (objects->peers.count >= MOST_OBJECTS)
        table_clear(&objects->peers);
    struct known_peer key = {strtoull(strchr(link, '[') + 1, NULL, 10), process->pid, (uint32_t)fd};
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool may_search =
        objects->spent_ns < FIRST_CREDIT_NS + since(job->start_ns, clock_ns(CLOCK_MONOTONIC)) / TIME_SHARE;
    if ((!may_search || objects->names.count >= 2 * MOST_OBJECTS) && !table_find(&objects->peers, &key))
        return NULL;
    struct known_peer *peer = table_upsert(&objects->peers, &key, &is_new);
    if (is_new && is_pipe) {
        peer->other_pid = find_other_end(process, fd);
    } else if (is_new) {
        AUTO(text_free) char *address = socket_describe(process->pid, key.inode);
        peer->name = profile_intern(job->recording.profile, address);
    }
    objects->spent_ns += is_new ? clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns : 0;

    // The other process may have had another name when it was found.
    char name[32];
    size_t size = peer->other_pid ? proc_read(NULL, peer->other_pid, 0, "comm", name, sizeof name) : 0;
    if (size)
        return text_format("%s %.*s (pid %u)", descriptor_writes(process->pid, fd) ? "to" : "from",
                           (int)size - 1, name, peer->other_pid);
    return peer->name ? text_copy(profile_string(job->recording.profile, peer->name)) : NULL;
}

static char *describe_descriptor(struct live_process *process, int fd)
{
    AUTO(text_free) char *link = descriptor_link(process->pid, fd);
    if (link && (starts_with(link, "pipe:[") || starts_with(link, "socket:[")))
        return describe_peer(process, fd, link);
    return link && *link == '/' ? text_copy(link) : NULL;
}

static char *describe_path(const struct live_process *process, struct memory *memory, int folder,
                           uint64_t address)
{
    char path[PATH_MAX];
    if (!memory_read_string(memory, address, path, sizeof path))
        return NULL;
    AUTO(text_free) char *start = *path == '/' ? text_copy("") : descriptor_link(process->pid, folder);
    const char *joint = *path == '/' || !*path || (start && strcmp(start, "/") == 0) ? "" : "/";
    return start ? text_format("%s%s%s", start, joint, path) : NULL;
}

static char *describe(struct live_thread *thread, const uint64_t call[3])
{
    struct memory memory;
    memory_open(&memory, memory_of_thread(thread->tid), 0, 0);
    int fd;
    switch (system_call_subject(call[0])) {
    case SUBJECT_DESCRIPTOR:
        return describe_descriptor(thread->process, (int)call[1]);
    case SUBJECT_PATH:
        return describe_path(thread->process, &memory, AT_FDCWD, call[1]);
    case SUBJECT_PATH_AT:
        return describe_path(thread->process, &memory, (int)call[1], call[2]);
    case SUBJECT_POLLED:
        return call[2] == 1 && memory_read(&memory, call[1], &fd, sizeof fd)
                   ? describe_descriptor(thread->process, fd)
                   : NULL;
    default:
        return NULL;
    }
}

uint32_t wait_object(struct live_thread *thread, uint32_t state, const uint64_t call[3])
{
    struct job *job = thread->process->job;
    if (state == STATE_STOPPED || thread->process->is_shadow || job->sampling->omits_files)
        return 0;
    if (!job->wait_objects) {
        job->wait_objects = alloc_zeroed(1, sizeof *job->wait_objects);
        *job->wait_objects = (struct wait_objects){SET_OF(uint32_t), TABLE_OF(struct known_peer, other_pid)};
    }
    AUTO(text_free) char *text = describe(thread, call);
    struct table *names = &job->wait_objects->names;
    if (!text)
        return 0;
    if (*text == '/' && names->count >= MOST_OBJECTS)
        return rank_files_find(job, text)->row.name;
    uint32_t name = path_intern_masked(job->recording.profile, text);
    table_insert(names, &name);
    return name;
}

void wait_objects_free(struct wait_objects **objects)
{
    if (*objects) {
        table_free(&(*objects)->names);
        table_free(&(*objects)->peers);
    }
    free(*objects);
    *objects = NULL;
}
