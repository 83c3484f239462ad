#include "record/attach/causes.h"

#include "core/alloc.h"
#include "core/match.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"

#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

struct pipe_end {
    uint32_t pid;
    bool reads, writes;
    char *name;
};

struct inquiry {
    const look_list *looks;
    const struct look *look;
    struct cause *cause;
    VEC(struct pipe_end) ends; // of every process that we may look into, once they are needed
};

char *process_who(uint32_t pid)
{
    char name[32];
    proc_read(NULL, pid, 0, "comm", name, sizeof name);
    return text_format("%.*s (pid %u)", (int)strcspn(name, "\n"), name, pid);
}

char *look_who(const struct look *look)
{
    AUTO(text_free) char *process = process_who(look->thread->process->pid);
    return look->thread->process->threads.count > 1
               ? text_format("thread %u of %s", look->thread->tid, process)
               : text_copy(process);
}

// False if the process was not looked at.
static bool add_process(struct inquiry *inquiry, uint32_t pid)
{
    bool is_known = false;
    VEC_EACH (other, inquiry->looks) {
        is_known |= other->thread->process->pid == pid;
        if (other->thread->process->pid == pid && other != inquiry->look)
            VEC_PUSH(&inquiry->cause->threads, (size_t)(other - inquiry->looks->items));
    }
    return is_known;
}

static bool add_sibling(struct inquiry *inquiry, uint32_t tid)
{
    VEC_EACH (other, inquiry->looks) {
        if (other->thread->tid == tid && other->thread->process == inquiry->look->thread->process) {
            VEC_PUSH(&inquiry->cause->threads, (size_t)(other - inquiry->looks->items));
            return true;
        }
    }
    return false;
}

// A pid that is no child's means any of them, or is of another namespace.
static void find_child(struct inquiry *inquiry, uint32_t wanted)
{
    const struct live_process *process = inquiry->look->thread->process;
    AUTO(vec_free) id_list children = {0};
    VEC_EACH (thread, &process->threads)
        proc_list_children(process->pid, (*thread)->tid, &children);
    bool is_among = false;
    VEC_EACH (child, &children)
        is_among |= *child == wanted;
    if (is_among) {
        children.items[0] = wanted;
        children.count = 1;
    }
    if (!children.count)
        return;
    AUTO(text_free) char *who = process_who(children.items[0]);
    inquiry->cause->text = children.count == 1
                               ? text_format("its child %s to end", who)
                               : text_format("one of its %zu children to end", children.count);
    inquiry->cause->is_closed = true;
    VEC_EACH (child, &children)
        inquiry->cause->is_closed &= add_process(inquiry, *child);
}

// A descriptor's link has the permissions of its mode: see proc_pid_fd(5).
static void list_pipe_ends(struct inquiry *inquiry)
{
    AUTO(vec_free) id_list pids = {0}, fds = {0};
    proc_list_processes(&pids);
    VEC_EACH (pid, &pids) {
        fds.count = 0;
        proc_list_descriptors(*pid, &fds);
        VEC_EACH (fd, &fds) {
            AUTO(text_free) char *name = proc_read_descriptor(*pid, *fd);
            AUTO(text_free) char *link = text_format("/proc/%u/fd/%u", *pid, *fd);
            struct stat status;
            if (starts_with(name, "pipe:") && lstat(link, &status) == 0)
                VEC_PUSH(&inquiry->ends, ((struct pipe_end){*pid, status.st_mode & S_IRUSR,
                                                            status.st_mode & S_IWUSR, text_copy(name)}));
        }
    }
}

static void find_other_end(struct inquiry *inquiry, const char *pipe, bool is_writing)
{
    if (!inquiry->ends.count)
        list_pipe_ends(inquiry);
    struct cause *cause = inquiry->cause;
    uint32_t last = 0, holders = 0;
    cause->is_closed = true;
    VEC_EACH (end, &inquiry->ends) {
        if (end->pid == last || !(is_writing ? end->reads : end->writes) || strcmp(end->name, pipe) != 0)
            continue;
        cause->is_closed &= add_process(inquiry, last = end->pid);
        holders++;
    }
    cause->is_closed &= holders > 0;
    AUTO(text_free) char *who = holders == 1 ? process_who(last) : text_copy("another process");
    cause->text = text_format("%s to %s pipe", who, is_writing ? "read a full" : "write to an empty");
}

// glibc's mutex is the word that is waited on, which is then 2, a count, its owner's tid and its number of
// users (bits/struct_mutex.h). pthread_join waits for the kernel to clear the thread's tid: see clone(2).
static void find_lock_holder(struct inquiry *inquiry)
{
    enum { CONTENDED = 2, OWNER = 2, USERS = 3 };
    const struct look *look = inquiry->look;
    struct cause *cause = inquiry->cause;
    int operation = (int)look->arguments[1] & FUTEX_CMD_MASK;
    bool is_private = look->arguments[1] & FUTEX_PRIVATE_FLAG;
    uint32_t value = (uint32_t)look->arguments[2], words[USERS + 1] = {0};
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return;
    struct memory memory;
    memory_open(&memory, memory_of_thread(look->thread->tid), 0, 0);
    memory_read(&memory, look->arguments[0], words, sizeof words);
    if (value == CONTENDED && words[USERS] && add_sibling(inquiry, words[OWNER]))
        cause->text = text_format("a mutex that thread %u holds", words[OWNER]);
    else if (!is_private && value != look->thread->tid && value != CONTENDED && add_sibling(inquiry, value))
        cause->text = text_format("thread %u to end", value);
    else
        cause->is_vague = is_private;
    cause->is_closed = (cause->text || cause->is_vague) && !look->arguments[3]; // its timeout
}

// Each lock's line in /proc/locks is followed by a line with "->" for each that waits: see proc_locks(5).
static void find_file_locker(struct inquiry *inquiry, const char *path)
{
    AUTO(buffer_free) struct buffer locks = {0};
    proc_read_whole(0, 0, "locks", &locks);
    uint32_t holder = 0;
    for (char *rest = locks.bytes, *line; (line = strsep(&rest, "\n")) && !inquiry->cause->text;) {
        const char *mode = strstr(line, " WRITE ") ?: strstr(line, " READ ");
        uint32_t pid = mode ? (uint32_t)strtoul(strchr(mode + 1, ' '), NULL, 10) : 0;
        if (!strstr(line, "->")) {
            holder = pid;
        } else if (pid == inquiry->look->thread->process->pid && holder && holder <= INT32_MAX) {
            AUTO(text_free) char *who = process_who(holder);
            inquiry->cause->text = text_format("a lock on %s that %s holds", path, who);
            inquiry->cause->is_closed = add_process(inquiry, holder);
        }
    }
}

static void find_by_descriptor(struct inquiry *inquiry)
{
    const struct look *look = inquiry->look;
    bool is_writing = look->call == SYS_write || look->call == SYS_writev;
    bool is_locking = look->call == SYS_flock || look->call == SYS_fcntl;
    if (!is_writing && !is_locking && look->call != SYS_read && look->call != SYS_readv &&
        look->call != SYS_pread64 && look->call != SYS_pwrite64 && look->call != SYS_fsync)
        return;
    AUTO(text_free)
    char *name = proc_read_descriptor(look->thread->process->pid, (uint32_t)look->arguments[0]);
    if (is_locking)
        find_file_locker(inquiry, name);
    else if (starts_with(name, "pipe:"))
        find_other_end(inquiry, name, is_writing);
    else if (*name == '/')
        inquiry->cause->text = text_copy(name);
}

// Without the system call, there is still the kernel's function in which it sleeps.
static void find_in_kernel(struct inquiry *inquiry)
{
    char function[64];
    const struct live_thread *thread = inquiry->look->thread;
    if (proc_read(NULL, thread->process->pid, thread->tid, "wchan", function, sizeof function) > 1)
        inquiry->cause->text = text_format("the kernel, in %s", function);
}

static void find_cause(struct inquiry *inquiry)
{
    const struct look *look = inquiry->look;
    if (look->state == STATE_RUNNING || look->state == STATE_STOPPED)
        return;
    if (look->call == NO_CALL)
        find_in_kernel(inquiry);
    else if (look->call == SYS_wait4)
        find_child(inquiry, (uint32_t)look->arguments[0]);
    else if (look->call == SYS_waitid)
        find_child(inquiry, look->arguments[0] == P_PID ? (uint32_t)look->arguments[1] : 0);
    else if (look->call == SYS_futex)
        find_lock_holder(inquiry);
    else
        find_by_descriptor(inquiry);
}

struct cause *causes_find(const look_list *looks)
{
    struct cause *causes = alloc_zeroed(looks->count, sizeof *causes);
    struct inquiry inquiry = {looks};
    for (size_t i = 0; i < looks->count; i++) {
        inquiry.look = &looks->items[i];
        inquiry.cause = &causes[i];
        find_cause(&inquiry);
    }
    VEC_EACH (end, &inquiry.ends)
        free(end->name);
    vec_free(&inquiry.ends);
    return causes;
}

void causes_free(struct cause *causes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(causes[i].text);
        vec_free(&causes[i].threads);
    }
    free(causes);
}
