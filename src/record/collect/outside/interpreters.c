#include "record/collect/outside/interpreters.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "record/collect/model/process.h"
#include "record/collect/naming/scripts.h"

#include <elf.h>
#include <string.h>

enum { MOST_DYNAMIC_ENTRIES = 1024, MOST_CHAIN_LINKS = 4096 };

// A module's dynamic symbols, in the process's memory.
struct exports {
    struct memory *memory;
    uint64_t bias, symbols, names, hashes;
    const struct exports *program; // or null
};

// glibc's loader relocates the entries in place, and musl's does not.
static struct exports exports_of(struct memory *memory, const struct mapping *mapping)
{
    struct exports exports = {memory, mapping->bias};
    Elf64_Dyn entry;
    for (uint64_t i = 0; i < MOST_DYNAMIC_ENTRIES &&
                         memory_read(memory, mapping->dynamic + i * sizeof entry, &entry, sizeof entry) &&
                         entry.d_tag != DT_NULL;
         i++) {
        uint64_t table = entry.d_un.d_ptr + (entry.d_un.d_ptr < mapping->bias ? mapping->bias : 0);
        exports.symbols = entry.d_tag == DT_SYMTAB ? table : exports.symbols;
        exports.names = entry.d_tag == DT_STRTAB ? table : exports.names;
        exports.hashes = entry.d_tag == DT_GNU_HASH ? table : exports.hashes;
    }
    return exports;
}

static uint32_t number_at(const struct exports *exports, uint64_t index)
{
    uint32_t number;
    return memory_read(exports->memory, exports->hashes + index * sizeof number, &number, sizeof number)
               ? number
               : 0;
}

static struct extent symbol_named(const struct exports *exports, uint32_t index, const char *name)
{
    Elf64_Sym symbol;
    char found[64];
    if (!memory_read(exports->memory, exports->symbols + index * sizeof symbol, &symbol, sizeof symbol) ||
        symbol.st_shndx == SHN_UNDEF ||
        !memory_read_string(exports->memory, exports->names + symbol.st_name, found, sizeof found) ||
        strcmp(found, name) != 0)
        return (struct extent){0};
    return (struct extent){exports->bias + symbol.st_value, exports->bias + symbol.st_value + symbol.st_size};
}

static struct extent find_in(const struct exports *exports, const char *name)
{
    uint32_t hash = hash_of_symbol(name), bucket_count = number_at(exports, 0);
    uint64_t buckets = 4 + 2 * (uint64_t)number_at(exports, 2);
    uint64_t links = buckets + bucket_count - number_at(exports, 1);
    uint32_t index = bucket_count ? number_at(exports, buckets + hash % bucket_count) : 0;
    struct extent found = {0};
    for (uint32_t seen = 0, link = 0; index && !found.start && !(link & 1) && seen < MOST_CHAIN_LINKS;
         seen++) {
        link = number_at(exports, links + index + seen);
        if ((link | 1) == (hash | 1))
            found = symbol_named(exports, index + seen, name);
    }
    return found;
}

// A program that refers to a library's variable has the copy that counts.
static struct extent find_export(const void *module, const char *name)
{
    const struct exports *exports = module;
    struct extent own = find_in(exports, name);
    struct extent copy = own.start && exports->program ? find_in(exports->program, name) : own;
    return copy.start ? copy : own;
}

// R forgets which file a function came from. The main script is among its arguments, and one that it is still
// reading is open.
static void find_r_scripts(struct live_process *process)
{
    AUTO(buffer_free) struct buffer words = {0};
    proc_read_whole(process->pid, 0, "cmdline", &words);
    for (const char *word = words.bytes, *before = ""; word && word < words.bytes + words.size;
         before = word, word += strlen(word) + 1)
        if (starts_with(word, "--file=") || strcmp(before, "-f") == 0)
            scripts_add_file(process, INTERPRETER_R, text_after(word, "--file=") ?: word);
    AUTO(vec_free) id_list fds = {0};
    proc_list_descriptors(process->pid, &fds);
    VEC_EACH (fd, &fds) {
        AUTO(text_free) char *path = proc_read_descriptor(process->pid, *fd);
        if (fits_pattern(path, "*.[Rr]"))
            scripts_add_file(process, INTERPRETER_R, path);
    }
}

static void examine(struct live_process *process, const struct mapping *mapping,
                    const struct exports *exports)
{
    for (enum interpreter_kind kind = 0; kind < INTERPRETER_KINDS; kind++) {
        const struct interpreter_type *type = &interpreter_types[kind];
        if (process->space.interpreters[kind].code.start || !find_in(exports, type->symbol).start)
            continue;
        struct interpreter found = {.code = {mapping->start, mapping->end}};
        type->detect((struct exported){find_export, exports, mapping->unwind_index, exports->memory}, &found);
        found.is_hidden =
            !mapping->binary->is_program || starts_with(path_name(mapping->binary->path), type->program);
        scripts_set_interpreter(process, kind, &found);
        if (kind == INTERPRETER_R)
            find_r_scripts(process);
    }
}

void interpreters_find(struct live_process *process)
{
    struct space *space = &process->space;
    if (space->examined_generation == space->generation || space->is_closed)
        return;
    space->examined_generation = space->generation;
    struct memory memory;
    memory_open(&memory, memory_of_thread(process->pid), 0, 0);
    // A copy, since adding a script can add mappings.
    AUTO(vec_free) VEC(struct mapping) candidates = {0};
    struct exports program = {&memory};
    VEC_EACH (mapping, &space->mappings) {
        const char *name = path_name(mapping->binary->path);
        if (mapping->binary->is_program)
            program = exports_of(&memory, mapping);
        if (mapping->binary->is_program || starts_with(name, "libpython") || starts_with(name, "libR.so"))
            VEC_PUSH(&candidates, *mapping);
    }
    VEC_EACH (mapping, &candidates) {
        struct exports exports = exports_of(&memory, mapping);
        exports.program = &program;
        examine(process, mapping, &exports);
    }
}
