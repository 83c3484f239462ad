// Turns the frames of scripts into frames of the profile, and finds them in threads from outside.
#pragma once

#include "channel/records.h"
#include "record/collect/naming/space.h"
#include "unwind/script.h"

struct live_process;
struct live_thread;

// Where a frame is, for a language to correct or complete.
struct script_place {
    const char *name, *file;   // as in struct script_code; they need last only until the next call
    uint32_t first_line, line; // the line is at first the frame's position
};

// Works out a place from the `detail` of its code, once for each position. `state` starts as null.
typedef void script_locator(void **state, struct cursor detail, struct script_place *place);

// As in "3.9 to 3.15".
const char *scripts_known_versions(enum interpreter_kind kind);

void scripts_free(struct scripts **scripts);

void scripts_on_interpreter(struct live_process *process, const struct record *record);
void scripts_on_code(struct live_process *process, const struct record *record);

// The same for a process that has no agent: an interpreter that it has, and a script that it has opened.
void scripts_set_interpreter(struct live_process *process, enum interpreter_kind kind,
                             const struct interpreter *interpreter);
void scripts_add_file(struct live_process *process, enum interpreter_kind kind, const char *path);

// A place in some code, whichever process has that.
struct script_position {
    uint32_t code; // 0 if it was never defined
    uint32_t position;
};

// For a frame with TAG_SCRIPT.
struct script_position scripts_position(const struct space *space, uint64_t frame);

// It reads files. `pid` is as for binaries_module.
void scripts_name(struct binaries *binaries, struct script_position position, uint32_t pid);
bool scripts_has_name(struct binaries *binaries, struct script_position position);

// The profile's frame. Until the position is named, it has only what the interpreter said.
uint32_t scripts_frame(struct binaries *binaries, struct script_position position);

// Adds to a trace that was walked from outside, as script_mix does.
void scripts_mix_from_outside(struct live_thread *thread, struct memory *memory, struct trace *trace);

// Whether waiting on this address is waiting for a turn in an interpreter.
bool scripts_is_lock(const struct space *space, uint64_t address);
