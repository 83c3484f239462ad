// One process's address space: which binary is where.
#pragma once

#include "record/collect/naming/binaries.h"
#include "unwind/walk.h"

struct mapping {
    uint64_t start, end, bias, unwind_index;
    uint64_t data_start, data_end;
    struct job_binary *binary;
};

struct space {
    struct binaries *binaries;
    uint32_t pid;                 // 0 if we cannot look into the process
    uint32_t job;                 // its id
    uint32_t generation;          // changes when an address may have changed its meaning
    VEC(struct mapping) mappings; // in order of address
    struct rule_cache *rules;     // for walks from outside; made when first needed
    uint64_t next_search_ns, search_interval_ns;
    struct interpreter interpreters[INTERPRETER_KINDS];
};

// `path` is the record's, with a NUL after it.
void space_add(struct space *space, const struct module_record *record, const char *path);
void space_remove(struct space *space, uint64_t start, uint64_t end);

// For the child of a fork.
void space_copy(struct space *space, const struct space *parent);

// Leaves it empty, as after an exec.
void space_clear(struct space *space);

// Null if no binary is there. What no agent has reported is sought, now and then, in /proc/PID/maps.
const struct mapping *space_find(struct space *space, uint64_t address);

// A walker for the stacks of the process's threads.
struct walker space_walker(struct space *space, uint64_t first_stack_pointer);
