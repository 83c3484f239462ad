// Names for the code in one ELF file. Everything is read when first needed.
//
// The file is mapped, so opening one installs handlers for SIGBUS and SIGSEGV. Do not block those signals.
#pragma once

#include "core/error.h"
#include "core/vec.h"
#include "profile/rows.h"

#include <stdbool.h>
#include <stddef.h>

struct symbols;

// What the file must be. Where there is a build id it decides; otherwise the rest does, if it is not zero.
struct file_identity {
    uint8_t build_id[32];
    uint32_t build_id_size;
    uint64_t inode, size_bytes, modified_ns;
};

// Opens `open_path`, which may be a /proc link; separate debug files are sought beside `path`.
// It is an error if the file is not the one that `identity` describes.
struct error *symbols_open(const char *open_path, const char *path, const struct file_identity *identity,
                           struct symbols **symbols);

// For the vDSO, and for generated code. The image must outlive the result.
struct error *symbols_open_image(const void *image, size_t size, struct symbols **symbols);

void symbols_free(struct symbols **symbols);

// Of enum module_flag.
uint32_t symbols_flags(struct symbols *symbols);

// When the binary was written, in nanoseconds since the epoch; 0 for an image.
uint64_t symbols_modified_ns(const struct symbols *symbols);

struct symbol_frame {
    const char *name; // readable; null if nothing names this code
    const char *function_file;
    uint32_t function_line; // where the function is defined; null and 0 if unknown
    const char *file;
    uint32_t line; // where it is at this address; null and 0 if unknown
    enum language language;
};

enum { SYMBOL_MAX_FRAMES = 64 };

struct symbol_location {
    uint64_t start, end;  // of the function's code around the address; both 0 if unknown
    uint64_t line_end;    // where the code of this line stops; 0 if unknown
    const char *compiler; // DW_AT_producer, or null
    uint32_t count;       // at least 1
    struct symbol_frame frames[SYMBOL_MAX_FRAMES]; // the function first, then what it inlines here
};

// Describes an address of the file, as in its program headers. The strings last until the next call.
// If the file has changed on disk so that it can no longer be trusted, the code has no name.
void symbols_locate(struct symbols *symbols, uint64_t address, struct symbol_location *location);

struct variable {
    uint64_t start, end; // as in the file
    char *name;          // readable
};

typedef VEC(struct variable) variable_list;

// The variables of at least that size, in order of address. None overlap.
void symbols_list_variables(struct symbols *symbols, uint64_t least_bytes, variable_list *variables);
void variables_free(variable_list *variables);

// As in an ELF header; 0 if the file has since been damaged.
uint32_t symbols_machine(struct symbols *symbols);

// Copies machine code. False if the range is not all in the file.
bool symbols_read_code(struct symbols *symbols, uint64_t address, void *bytes, size_t size);
