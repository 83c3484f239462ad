// One 64-bit ELF file, mapped. Nothing in it is trusted.
#pragma once

#include "base/cursor.h"
#include "core/error.h"

#include <libelf.h>

struct build_id {
    uint8_t bytes[32]; // the start of a longer one
    uint32_t size;
};

// All zeros is "no file".
struct binary {
    Elf *elf;
    const uint8_t *bytes;
    size_t size;
    int fd; // -1 for an image
    uint64_t inode, modified_ns;
    struct build_id build_id;
    uint64_t trimmed_bytes; // what the process had resident of all files after the last trim
};

struct error *binary_open(const char *path, struct binary *binary);
struct error *binary_open_image(const void *image, size_t size, struct binary *binary);
void binary_close(struct binary *binary);

// Whether the file has been written to since it was opened. Unlinking or replacing it does not count.
bool binary_has_changed(struct binary *binary);

// The pages that were read count as this process's memory, and a scheduler charges them to the job. This lets
// go of a large file's, if many have gathered. They come back from the page cache when they are read again.
void binary_trim(struct binary *binary);

// The first program header of this type, or null.
const Elf64_Phdr *binary_segment(const struct binary *binary, uint32_t type);

// What the file loads at an address, to the end of that segment. Empty if there is nothing.
struct cursor binary_at(const struct binary *binary, uint64_t address);

// The lowest address of an instruction.
uint64_t binary_code_start(const struct binary *binary);

struct build_id build_id_from(const void *bytes, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);

// A header of zeros for a null or damaged section.
const Elf64_Shdr *section_header(Elf_Scn *section);
const char *section_name(Elf *elf, Elf_Scn *section);

// The section with contents that has this name, or null. ".zdebug_x" is found as ".debug_x".
Elf_Scn *section_named(Elf *elf, const char *name);

// Empty if the section is null, damaged or still compressed.
struct cursor section_bytes(Elf_Scn *section);

// The string at an offset of a string table; "" if there is none.
const char *string_at(struct cursor strings, uint64_t offset);
