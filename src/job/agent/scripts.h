// The interpreters that the process has loaded, and their frames in its threads' stacks.
#pragma once

#include "job/agent/thread.h"

#include <link.h>

// Looks whether a new module is an interpreter, and tells the collector if so.
void scripts_notice(struct channel_writer *writer, uint32_t tid, const struct link_map *link,
                    const struct loaded_module *loaded);

// The module that started here is gone, and its addresses may be given to another.
void scripts_unload(uint64_t start);

// Whether there is one to walk.
extern atomic_bool scripts_are_present;

// Adds to the thread's trace, as script_mix does. The thread's writer must be free.
uint32_t scripts_mix(struct thread *thread, bool skips_primitives);

// The frame of the start of a Python code object; 0 if it is not one to show.
uint64_t scripts_python_frame(uint64_t code);

// See script_glance in struct probe_api.
uint64_t scripts_glance(void);

// Null unless the process has a known one of this kind.
const struct interpreter *scripts_interpreter(enum interpreter_kind kind);

// Tells the collector of a script that the calling thread has opened.
void scripts_report_file(enum interpreter_kind kind, const char *path);
