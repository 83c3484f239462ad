// Reads the kernel's files about processes and threads.
#pragma once

#include "base/proc_stat.h"
#include "core/buffer.h"
#include "core/vec.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A file that is read again and again. It stays open where descriptors allow, which halves the cost and
// ties it to its process even if the pid is reused. Zero is a file that is not open.
struct proc_file {
    int fd_plus_one;
};

// Reads /proc/PID/NAME, or /proc/PID/task/TID/NAME if `tid` is not 0, or /proc/NAME if `pid` is 0, as far
// as it fits, with a NUL after it. `file` may be null. Returns the size, or 0 if it cannot be read.
size_t proc_read(struct proc_file *file, uint32_t pid, uint32_t tid, const char *name, char *text,
                 size_t capacity);
void proc_close(struct proc_file *file);

// A descriptor for such a file, or -1.
int proc_open(uint32_t pid, uint32_t tid, const char *name);

// The same as proc_read for a file of any size, which replaces the buffer's contents. False if it cannot be
// read.
bool proc_read_whole(uint32_t pid, uint32_t tid, const char *name, struct buffer *contents);

// What /proc/PID/NAME links to, or what a descriptor does; empty if it cannot be read. The caller frees it.
char *proc_read_link(uint32_t pid, const char *name);
char *proc_read_descriptor(uint32_t pid, uint32_t fd);

// As proc_labelled, for the whole of a thread's "status". That lists the user's groups, so no size is enough.
uint64_t proc_read_status(uint32_t pid, uint32_t tid, const char *label, uint64_t otherwise);

// A process's resident memory, with each shared page divided among its users. Counting stalls the process.
uint64_t proc_read_share_kib(uint32_t pid, uint64_t otherwise);

// As the child of a vfork and its parent have.
bool proc_have_same_memory(uint32_t pid, uint32_t other);

// Whether the system lets us read a process's memory. True if the process is gone.
bool proc_may_read_memory(uint32_t pid);

// Whether the kernel counts each thread's turns on a core. Some have the file, and fill it with zeros.
bool proc_has_schedules(void);

// Whether the thread is ours and is there, though /proc does not show it. Mounted with hidepid, it hides even
// our own processes once they are not dumpable.
bool proc_hides(uint32_t pid, uint32_t tid);

// Lets this process keep as many files open as it may.
void proc_raise_file_limit(void);

// The number after `label` at the start of a line; `otherwise` if there is none.
uint64_t proc_labelled(const char *text, const char *label, uint64_t otherwise);

// A variable's value in the contents of "environ"; null if it is not set.
const char *proc_variable(const struct buffer *environment, const char *name);

// Parses up to `count` numbers, and returns how many there were.
size_t proc_numbers(const char *text, uint64_t *numbers, size_t count);

// Reads and parses the file "stat", with `file`, `pid` and `tid` as above. False if it cannot be read.
bool proc_read_stat(struct proc_file *file, uint32_t pid, uint32_t tid, struct proc_stat *stat);

typedef VEC(uint32_t) id_list;

// Each adds to the list.
void proc_list_processes(id_list *pids);
void proc_list_descriptors(uint32_t pid, id_list *fds);
void proc_list_threads(uint32_t pid, id_list *tids);
void proc_list_children(uint32_t pid, uint32_t tid, id_list *pids);
