// The library that is preloaded into the job. It never exits, aborts, prints, allocates or keeps a
// descriptor, and where it cannot do something it tells the collector and lets the job go on.
#pragma once

#include "base/moment.h"
#include "base/syscall.h"
#include "channel/probe.h"
#include "channel/writer.h"

#include <time.h>

// Set before the job's own code runs, and again in the child of a fork.
struct agent {
    struct channel channel;
    uint32_t image; // 0 while the agent is off
    uint32_t pid;
    int (*read_clock)(clockid_t, struct timespec *);  // the vDSO's, or null
    long (*read_cpu)(unsigned *, unsigned *, void *); // likewise
    struct channel_settings settings;
    struct channel_address address;
    uint64_t first_stack_pointer;
    bool is_under_valgrind;
    void (*before_exit)(void);          // see struct probe_api
    volatile struct moment last_moment; // likewise
};

extern struct agent agent;

EXPORT extern const struct probe_api sonde_probe_api;

// False too in the child of a vfork or a raw clone, which sees our memory but must leave it alone.
static inline bool agent_is_on(void)
{
    return agent.image && agent.pid == SYSCALL(getpid);
}

// Not through the C library, where libfaketime or a sanitizer would answer.
uint64_t agent_clock_ns(clockid_t clock);

// The core that the caller runs on.
uint32_t agent_cpu_number(void);

// Null if the channel is full, which the collector is told.
void *agent_reserve(struct channel_writer *writer, enum record_type type, size_t size);

void agent_commit(struct channel_writer *writer, struct record *record, uint32_t tid);

// The process's arguments, up to a null.
char **agent_arguments(void);

// An entry of the auxiliary vector, or 0.
uint64_t agent_auxiliary(uint64_t type);
