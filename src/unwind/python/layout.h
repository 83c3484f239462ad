// Where each version of CPython keeps what its walker reads, in bytes. The tests hold these against the
// headers of real interpreters.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PYTHON_FIRST_MINOR = 9, PYTHON_LAST_MINOR = 15 };

// How the thread states are listed.
struct python_lists {
    uint16_t first_interpreter;              // in _PyRuntime
    uint16_t next_interpreter, first_thread; // in an interpreter's state
};

// From 3.13 on, the start of _PyRuntime says so itself, in words at these places.
static const struct python_lists python_published_lists = {40, 64, 72};

// Where an interpreter's state has the garbage collector's, and where that has its flag. From 3.13 on these
// too are the places of published words.
static const struct python_collector {
    uint16_t state, is_collecting;
} python_collectors[PYTHON_LAST_MINOR - PYTHON_FIRST_MINOR + 1] = {
    {616, 200}, {616, 200}, {648, 200}, {112, 200}, {80, 576}, {88, 656}, {88, 760}};

enum { PYTHON_NEXT_THREAD = 8 }; // in a thread's state

// A member that a version lacks is 0.
struct python_layout {
    struct python_lists lists;

    // In a thread's state. In 3.11 and 3.12, the top frame is reached through the record of a native call.
    uint8_t thread_id, top_frame;
    uint8_t call_frame, outer_call;

    // In a frame. In 3.11, the owner is only a flag, on the first frame of a native call.
    uint8_t code, caller, instruction, owner;
    uint8_t copy_index; // free-threaded: of the thread's own copy of the bytecode

    // In any object, in a code object, in bytes and in a string.
    uint8_t type, length;
    uint8_t file, name, first_line, line_table, bytecode, copies;
    uint8_t serial; // differs between a code object and the next at its address
    uint8_t bytes;
    uint8_t text_state, kind_shift, ascii_text, wide_text;
};

// Null if there is no such build.
const struct python_layout *python_layout(uint64_t minor, bool is_free_threaded);
