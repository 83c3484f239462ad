#include "record/system/procfs.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// Profiles, binaries and sockets need descriptors too. Each open file of /proc holds a page of the kernel's.
enum { SPARE_DESCRIPTORS = 256, MOST_KEPT_DESCRIPTORS = 4096 };

static rlim_t highest_kept_fd;

void proc_raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
        highest_kept_fd = MIN(since(SPARE_DESCRIPTORS, limit.rlim_cur), MOST_KEPT_DESCRIPTORS);
}

struct path {
    char text[96];
};

static struct path path_of(uint32_t pid, uint32_t tid, const char *name)
{
    struct path path;
    if (tid)
        snprintf(path.text, sizeof path.text, "/proc/%u/task/%u/%s", pid, tid, name);
    else if (pid)
        snprintf(path.text, sizeof path.text, "/proc/%u/%s", pid, name);
    else
        snprintf(path.text, sizeof path.text, "/proc/%s", name);
    return path;
}

int proc_open(uint32_t pid, uint32_t tid, const char *name)
{
    return open(path_of(pid, tid, name).text, O_RDONLY | O_CLOEXEC);
}

size_t proc_read(struct proc_file *file, uint32_t pid, uint32_t tid, const char *name, char *text,
                 size_t capacity)
{
    int fd = file && file->fd_plus_one ? file->fd_plus_one - 1 : proc_open(pid, tid, name);
    ssize_t size = fd < 0 ? 0 : pread(fd, text, capacity - 1, 0);
    text[MAX(size, 0)] = 0;
    if (file && fd >= 0 && (rlim_t)fd < highest_kept_fd)
        file->fd_plus_one = fd + 1;
    else
        fd_close(&fd);
    return (size_t)MAX(size, 0);
}

bool proc_read_whole(uint32_t pid, uint32_t tid, const char *name, struct buffer *contents)
{
    enum { MOST_BYTES = 64 << 20 };
    AUTO(error_free) struct error *err = file_read(path_of(pid, tid, name).text, MOST_BYTES, contents);
    return !err;
}

void proc_close(struct proc_file *file)
{
    if (file->fd_plus_one)
        close(file->fd_plus_one - 1);
    file->fd_plus_one = 0;
}

uint64_t proc_labelled(const char *text, const char *label, uint64_t otherwise)
{
    for (const char *found = strstr(text, label); found; found = strstr(found + 1, label))
        if (found == text || found[-1] == '\n')
            return strtoull(found + strlen(label), NULL, 10);
    return otherwise;
}

const char *proc_variable(const struct buffer *environment, const char *name)
{
    for (size_t at = 0; at < environment->size; at += strlen(environment->bytes + at) + 1) {
        const char *entry = environment->bytes + at;
        if (starts_with(entry, name) && entry[strlen(name)] == '=')
            return entry + strlen(name) + 1;
    }
    return NULL;
}

size_t proc_numbers(const char *text, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtoull(text, &end, 0);
        if (end == text)
            return i;
        text = end;
    }
    return count;
}

bool proc_read_stat(struct proc_file *file, uint32_t pid, uint32_t tid, struct proc_stat *stat)
{
    char text[PROC_STAT_BYTES];
    proc_read(file, pid, tid, "stat", text, sizeof text);
    return proc_parse_stat(text, stat);
}

uint64_t proc_read_status(uint32_t pid, uint32_t tid, const char *label, uint64_t otherwise)
{
    AUTO(buffer_free) struct buffer text = {0};
    return proc_read_whole(pid, tid, "status", &text) ? proc_labelled(text.bytes, label, otherwise)
                                                      : otherwise;
}

uint64_t proc_read_share_kib(uint32_t pid, uint64_t otherwise)
{
    char text[2048];
    proc_read(NULL, pid, 0, "smaps_rollup", text, sizeof text);
    return proc_labelled(text, "Pss:", otherwise);
}

bool proc_have_same_memory(uint32_t pid, uint32_t other)
{
    return syscall(SYS_kcmp, pid, other, KCMP_VM, 0, 0) == 0;
}

// Nothing is ever mapped at address 0, so the read fails one way or the other: see process_vm_readv(2).
bool proc_may_read_memory(uint32_t pid)
{
    struct iovec local = {&(char){0}, 1}, remote = {NULL, 1};
    return process_vm_readv((pid_t)pid, &local, 1, &remote, 1, 0) >= 0 || errno == EFAULT || errno == ESRCH;
}

bool proc_has_schedules(void)
{
    char text[96];
    uint64_t numbers[3];
    proc_read(NULL, 0, 0, "self/schedstat", text, sizeof text);
    return proc_numbers(text, numbers, COUNT_OF(numbers)) == COUNT_OF(numbers) && numbers[2];
}

// In this order, so that one that ends meanwhile is not taken for hidden.
bool proc_hides(uint32_t pid, uint32_t tid)
{
    return !proc_read_stat(NULL, pid, tid, &(struct proc_stat){0}) && syscall(SYS_tgkill, pid, tid, 0) == 0;
}

static void list_numbers(uint32_t pid, const char *name, id_list *numbers)
{
    DIR *folder = opendir(path_of(pid, 0, name).text);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            VEC_PUSH(numbers, (uint32_t)strtoul(entry->d_name, NULL, 10));
    closedir(folder);
}

void proc_list_processes(id_list *pids)
{
    list_numbers(0, "", pids);
}

void proc_list_descriptors(uint32_t pid, id_list *fds)
{
    list_numbers(pid, "fd", fds);
}

void proc_list_threads(uint32_t pid, id_list *tids)
{
    list_numbers(pid, "task", tids);
}

char *proc_read_link(uint32_t pid, const char *name)
{
    char target[PATH_MAX];
    ssize_t size = readlink(path_of(pid, 0, name).text, target, sizeof target);
    return text_format("%.*s", (int)MAX(size, 0), target);
}

char *proc_read_descriptor(uint32_t pid, uint32_t fd)
{
    AUTO(text_free) char *name = text_format("fd/%u", fd);
    return proc_read_link(pid, name);
}

void proc_list_children(uint32_t pid, uint32_t tid, id_list *pids)
{
    AUTO(buffer_free) struct buffer list = {0};
    if (!proc_read_whole(pid, tid, "children", &list))
        return;
    uint32_t child;
    for (char *at = list.bytes; (child = (uint32_t)strtoul(at, &at, 10));)
        VEC_PUSH(pids, child);
}
