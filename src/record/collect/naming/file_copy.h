// A binary's file, for what a walk from outside cannot get from the process: an index of its unwind tables,
// which static and musl programs often lack, Go's table, and all its bytes if we may not read the process's
// memory.
#pragma once

#include "core/buffer.h"
#include "record/collect/naming/binaries.h"
#include "record/symbols/binary.h"
#include "unwind/rule.h"

struct file_copy {
    bool is_ready;                 // until then, the rest is the worker's
    struct binary file;            // all zeros if it cannot be read
    struct buffer index;           // as an .eh_frame_hdr, with the addresses in the file; or empty
    uint64_t go_table;             // in our own memory; or 0
    uint64_t go_start;             // of Go's code, as in the file
    struct address_range roots[4]; // the functions in which musl starts threads
};

// The binaries' worker opens it, the first time. `pid` is as for binaries_module.
const struct file_copy *file_copy_of(struct binaries *binaries, struct job_binary *binary, uint32_t pid);
void file_copy_free(struct file_copy **copy);

// Returns how many bytes could be read. A file that has been cut short since cannot make it fault.
size_t file_copy_read(const struct file_copy *copy, uint64_t offset, void *bytes, size_t size);

// For an address as in the file, which has no unwind entry. It changes nothing if it knows no rule.
void file_copy_rule(const struct file_copy *copy, uint64_t address, struct rule *rule);
