// One process's address space: which binary is where.
#pragma once

#include "record/collect/naming/binaries.h"
#include "unwind/walk.h"

struct mapping {
    uint64_t start, end, bias, unwind_index;
    uint64_t data_start, data_end;
    struct job_binary *binary;
    uint64_t dynamic;
    struct address_range frames; // see struct unwind_tables
};

// A part of a file that is mapped.
struct file_piece {
    uint64_t start, end, offset;
    struct job_binary *binary; // null for the vDSO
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
    uint32_t examined_generation; // for interpreters
    bool is_seen_from_outside;
    bool is_closed;                // we may not read the process's memory, so its files stand in for that
    VEC(struct file_piece) pieces; // only then
    const bool *awaited;           // set by the worker once it has read what a walk has lacked; or null
    struct generated *generated;   // see collect/naming/generated.h; null until there is some
};

// `path` is the record's, with a NUL after it.
void space_add(struct space *space, const struct module_record *record, const char *path);
void space_place(struct space *space, const struct mapping *mapping);
void space_remove(struct space *space, uint64_t start, uint64_t end);

// For the child of a fork.
void space_copy(struct space *space, const struct space *parent);

// Leaves it empty, as after an exec.
void space_clear(struct space *space);

// Null if no binary is there. What no agent has reported is sought, now and then, in /proc/PID/maps.
const struct mapping *space_find(struct space *space, uint64_t address);

// The first known mapping that ends after the address, or null.
const struct mapping *space_next(const struct space *space, uint64_t address);

// For a process that has no agent: finds what it has loaded, and whether its memory can be read.
void space_see_from_outside(struct space *space);

// The process has mapped a file's code there, which has yet to be sought.
void space_expect_code(struct space *space, uint64_t start, uint64_t end);

// As much of the process's memory as can be had, through one of its threads.
struct memory_source space_memory(struct space *space, uint32_t tid);

// A walk after which `awaited` is set is unsound, since a file was not open yet. This is false until it is.
bool space_is_ready(struct space *space);

static inline bool space_has_interpreter(const struct space *space)
{
    bool has_any = false;
    for (int kind = 0; kind < INTERPRETER_KINDS; kind++)
        has_any |= space->interpreters[kind].is_known != 0;
    return has_any;
}

// A walker for the stacks of the process's threads.
struct walker space_walker(struct space *space, uint64_t first_stack_pointer);
