// The lives of a job's processes, whether an agent reports them or the kernel does.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct collector;
struct job;
struct live_process;

// Null if there is no such process, or it has ended.
struct live_process *process_by_pid(struct collector *collector, uint32_t pid);
struct live_process *process_by_image(const struct job *job, uint32_t image);

// Also one that has ended, until it is swept.
struct live_process *process_latest_by_pid(struct collector *collector, uint32_t pid);

void processes_open(struct collector *collector);

// With its first thread.
struct live_process *process_add(struct job *job, uint32_t pid, uint32_t parent_pid, uint64_t start_ns,
                                 bool is_foreign);

// The process that follows an exec, which came after `cpu_ns` of its time. If the image before it left no
// trace, as between a shell's fork and exec, the two are taken as one.
struct live_process *process_exec(struct live_process *process, uint64_t now_ns, uint64_t cpu_ns);

void process_set_image(struct live_process *process, uint32_t image);

// `arguments` are as for secrets_mask_command.
void process_set_command(struct live_process *process, const char *arguments, size_t size);

void process_end(struct live_process *process, uint64_t end_ns);

// Its id in the profile.
uint32_t process_row(struct live_process *process);

// Writes its row for the slice that ends, and its threads'.
void process_write_use(struct live_process *process, uint64_t now_ns);

// Frees the processes and threads that have ended. No pointer to one may be held across it.
void processes_sweep(struct collector *collector, uint64_t now_ns);

// For a process whose image is about to be ended, where the kernel's last count of its CPU time is known.
void process_set_last_cpu(struct live_process *process, uint64_t cpu_ns);
