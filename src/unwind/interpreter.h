// The interpreters whose scripts can be seen in a stack. To add one, write its `detect` and `walk`, and give
// it a row in interpreter.c and in record/collect/naming/scripts.c.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum interpreter_kind { INTERPRETER_PYTHON, INTERPRETER_R, INTERPRETER_KINDS };

#define INTERPRETER_VERSION(major, minor) ((major) << 8 | (minor))

struct extent {
    uint64_t start, end;
};

static inline bool extent_holds(struct extent extent, uint64_t address)
{
    return address >= extent.start && address < extent.end;
}

// One that a process has loaded. The collector gets a copy, which the job may have damaged.
struct interpreter {
    struct extent code; // of its program or library; empty if there is no such interpreter
    struct extent lock; // a thread that waits on an address in here waits for its turn in the interpreter
    uint32_t version;   // 0 if it cannot be told
    uint16_t is_known;  // otherwise it is not walked, and the user is told
    uint16_t is_hidden; // its own frames are left out of stacks that have a script's
    uint64_t facts[14]; // from its `detect`, for its `walk`
};

// Forgets whichever of a process's interpreters was the module that started at this address.
void interpreters_unload(struct interpreter *interpreters, uint64_t start);

// What a module exports. The extent is empty if there is no such name.
struct exported {
    struct extent (*find)(const void *module, const char *name);
    const void *module;
    uint64_t unwind_index; // its .eh_frame_hdr, or 0
    struct memory *memory; // of its process
};

struct script_walk;

struct interpreter_type {
    const char *symbol;  // that it exports, and no other module does
    const char *program; // how its program's name starts; the frames of a program that embeds it are kept

    // Fills in all but `code` and `is_hidden`. It may run in the job, when the module is relocated but
    // neither it nor the C library has run its constructors.
    void (*detect)(struct exported exported, struct interpreter *interpreter);

    // Pushes the thread's frames: see unwind/script.h. False if they are torn, and must not be used.
    bool (*walk)(struct script_walk *walk);

    // Null, or sets `frames.stack_pointers` for a walk that could not give anchors as it went.
    void (*anchor)(struct script_walk *walk);
};

// A row with no symbol is not in use.
extern const struct interpreter_type interpreter_types[INTERPRETER_KINDS];
