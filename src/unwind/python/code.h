// Turns a Python code object and an instruction in it into a frame.
#pragma once

#include "unwind/python/layout.h"
#include "unwind/script.h"

// What a walk has learnt of a code object.
struct python_code {
    uint64_t address;
    uint64_t key; // differs from that of any other that was ever at its address
    uint64_t name, file, line_table;
    uint64_t copies;
    uint64_t size_bytes; // of its bytecode, from 3.11 on
    uint32_t first_line;
};

// One walk's view of a Python.
struct python {
    struct script_walk *walk;
    const struct python_layout *layout;
    uint32_t minor;
    uint64_t code_type;           // PyCode_Type
    uint32_t inner_depth;         // the frames that other subinterpreters have pushed
    uint64_t file, file_hash;     // the last that was hashed
    struct python_code recent[8]; // for recursion
};

static inline uint64_t word_at(const uint8_t *object, unsigned offset)
{
    uint64_t word;
    __builtin_memcpy(&word, object + offset, sizeof word);
    return word;
}

// Null if there is no code object there. It lasts until the next call.
const struct python_code *python_code_at(struct python *python, uint64_t address);

// The frame for `offset` bytes into its bytecode; 0 if it is not to be shown.
uint64_t python_code_frame(struct python *python, const struct python_code *code, uint64_t offset);
