// Turns addresses in the job's programs and libraries into frames. One of these serves all the ranks of a
// host, and a binary is not opened until it has an address to name.
//
// The functions that say so read files. In a collector, only tasks of its `worker` may call those.
#pragma once

#include "channel/records.h"
#include "core/buffer.h"
#include "core/worker.h"
#include "profile/code_kinds.h"
#include "profile/profile.h"
#include "record/symbols/source/sources.h"
#include "record/symbols/symbols.h"

#define GENERATED_CODE_NAME "[generated code]"

// See collect/naming/generated.h. Each tells less than the one before.
enum binary_origin { ORIGIN_FILE, ORIGIN_JIT_LIST, ORIGIN_PERF_MAP };

// A program or library, whichever processes have it loaded.
struct job_binary {
    char *path;
    struct file_identity identity;
    bool is_program;
    bool is_ours;            // the agent, or a probe
    struct symbols *symbols; // null if it cannot be read
    uint32_t module;         // 0 until it is opened, as are the next two
    enum library_kind library;
    enum runtime runtime;
    struct table locations;
    bool seeks_variables, has_variables; // for collect/memory/statics.c
    variable_list variables;
    struct file_copy *copy; // see collect/naming/file_copy.h; null until it is needed
    enum binary_origin origin;
    struct buffer contents; // the image of a JIT list's object, or the name in a perf map
};

struct location {
    uint64_t address;
    uint64_t function_start, function_end, line_end;
    uint32_t first_frame, frame_count; // in the binaries' `frames`: the function, then what it inlines
    uint32_t compiler;                 // string
    enum runtime waits_in;             // see spinning.h
    const char *phase;                 // see runtime_phase_of
};

struct binaries {
    struct profile *profile;
    struct sources *sources;
    struct table by_identity;
    VEC(uint32_t) frames;
    struct scripts *scripts;        // see collect/naming/scripts.h; null until there is one
    struct pending_stacks *pending; // see collect/naming/stacks.h; the same
    struct worker worker;
    bool keeps_source;
    bool lacks_probes;     // sonde has attached to the job
    struct table excerpts; // by frame
};

void binaries_open(struct binaries *binaries, struct profile *profile, struct sources *sources);
void binaries_close(struct binaries *binaries);

struct job_binary *binaries_find(struct binaries *binaries, const char *path,
                                 const struct file_identity *identity, bool is_program);

// Its row. It reads files. `pid` is a process that has the binary loaded, through which one that was deleted,
// or is in a container, may still be read.
uint32_t binaries_module(struct binaries *binaries, struct job_binary *binary, uint32_t pid);

// It reads files. `address` is as in the file. The result lasts until the next call.
const struct location *binaries_locate(struct binaries *binaries, struct job_binary *binary, uint64_t address,
                                       uint32_t pid);

// Null unless it has been located.
const struct location *binaries_known_location(const struct job_binary *binary, uint64_t address);

// The frame's id. It reads files, for the frame's excerpt.
uint32_t binaries_define_frame(struct binaries *binaries, const struct frame *frame);

// The source to save with such a frame, or null.
const struct source *binaries_excerpt(const struct binaries *binaries, uint32_t frame);

// What stands for a binary and its code when there is no time to read it.
uint32_t binaries_unread_module(struct binaries *binaries, const struct job_binary *binary);
uint32_t binaries_unread_frame(struct binaries *binaries, const struct job_binary *binary);

// The stack `parent` with the location's frames below it.
uint32_t binaries_extend_stack(struct binaries *binaries, uint32_t parent, const struct location *location);
