#include "record/symbols/symbols.h"

#include "core/alloc.h"
#include "core/file.h"
#include "core/table.h"
#include "profile/code_kinds.h"
#include "record/symbols/debug_files.h"
#include "record/symbols/dwarf/debug_info.h"
#include "record/symbols/guard.h"
#include "record/symbols/names.h"
#include "record/symbols/unnamed.h"
#include "record/symbols/variants.h"

#include <stdlib.h>
#include <string.h>

enum { BINARY_OWN, BINARY_DEBUG, BINARY_SHARED, BINARY_EMBEDDED, BINARY_COUNT };
enum { TABLE_FULL, TABLE_DYNAMIC, TABLE_COUNT };

struct readable_name {
    const char *symbol;
    char *name;
    enum language language;
};

struct symbols {
    char *path; // null for an image
    struct binary files[BINARY_COUNT];
    struct buffer embedded_bytes;
    struct symtab tables[TABLE_COUNT];
    struct variants variants;
    struct debug_info *debug_info; // null if there is none
    struct table names;            // of struct readable_name
    struct buffer stub_name;
    bool is_loaded, is_untrusted;
};

// The arguments and results of a call that reads the mapped files.
struct request {
    struct symbols *symbols;
    const char *open_path;
    struct error *err;
    uint64_t address;
    struct symbol_location *location;
    void *bytes;
    size_t size;
    bool copied;
    uint32_t flags;
    void (*serve)(struct request *);
};

static struct symbols *symbols_new(const char *path)
{
    struct symbols *symbols = alloc_zeroed(1, sizeof *symbols);
    symbols->path = path ? text_copy(path) : NULL;
    symbols->names = TABLE_OF(struct readable_name, name);
    return symbols;
}

static bool has_identity(const struct binary *binary, const struct file_identity *identity)
{
    if (identity->build_id_size) {
        struct build_id expected = build_id_from(identity->build_id, identity->build_id_size);
        return build_id_equal(&binary->build_id, &expected);
    }
    return (!identity->inode || identity->inode == binary->inode) &&
           (!identity->size_bytes || identity->size_bytes == binary->size) &&
           (!identity->modified_ns || identity->modified_ns == binary->modified_ns);
}

static void open_own_file(void *context)
{
    struct request *request = context;
    request->err = binary_open(request->open_path, &request->symbols->files[BINARY_OWN]);
}

struct error *symbols_open(const char *open_path, const char *path, const struct file_identity *identity,
                           struct symbols **symbols)
{
    struct request request = {symbols_new(path), open_path};
    bool survived = guard_run(open_own_file, NULL, &request);
    if (!request.err && (!survived || !has_identity(&request.symbols->files[BINARY_OWN], identity)))
        request.err = error_new("it has changed since it was loaded");
    if (request.err)
        symbols_free(&request.symbols);
    *symbols = request.symbols;
    return request.err ? error_wrap(request.err, "%s", path) : NULL;
}

struct error *symbols_open_image(const void *image, size_t size, struct symbols **symbols)
{
    *symbols = symbols_new(NULL);
    struct error *err = binary_open_image(image, size, &(*symbols)->files[BINARY_OWN]);
    if (err)
        symbols_free(symbols);
    return err;
}

void symbols_free(struct symbols **symbols)
{
    struct symbols *self = *symbols;
    if (!self)
        return;
    debug_info_free(&self->debug_info);
    TABLE_EACH (struct readable_name, row, &self->names)
        free(row->name);
    table_free(&self->names);
    variants_free(&self->variants);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        symtab_free(&self->tables[i]);
    for (size_t i = 0; i < BINARY_COUNT; i++)
        binary_close(&self->files[i]);
    buffer_free(&self->embedded_bytes);
    buffer_free(&self->stub_name);
    free(self->path);
    free(self);
    *symbols = NULL;
}

// The C library is on every stack, and its debug file is often there only because a debugger wants it.
// Inflating that would cost every run ten times as much as all the rest; see docs/names.md.
static bool is_c_library(const char *path)
{
    return library_kind_of(path) & LIBRARIES_OF_GLIBC;
}

static void load_debug_info(struct symbols *self)
{
    struct binary *own = &self->files[BINARY_OWN], *holder = own, *shared = &self->files[BINARY_SHARED];
    AUTO(text_free) char *debug_path = NULL;
    if (!section_named(own->elf, ".debug_info")) {
        holder = &self->files[BINARY_DEBUG];
        debug_path = debug_file_open(own, self->path, holder);
        if (!debug_path || is_c_library(self->path))
            return;
    }
    if (debug_file_open_shared(holder, debug_path ? debug_path : self->path, shared))
        self->debug_info = debug_info_new(holder, shared);
}

static void load(struct request *request)
{
    struct symbols *self = request->symbols;
    if (self->is_loaded)
        return;
    self->is_loaded = true;
    if (self->path)
        load_debug_info(self);
    else
        self->debug_info = debug_info_new(&self->files[BINARY_OWN], &self->files[BINARY_SHARED]);
    struct symtab *full = &self->tables[TABLE_FULL];
    for (size_t i = BINARY_OWN; i <= BINARY_DEBUG && !full->count; i++)
        *full = symtab_of(self->files[i].elf, SHT_SYMTAB);
    if (!full->count) {
        debug_file_open_embedded(&self->files[BINARY_OWN], &self->embedded_bytes,
                                 &self->files[BINARY_EMBEDDED]);
        *full = symtab_of(self->files[BINARY_EMBEDDED].elf, SHT_SYMTAB);
    }
    self->tables[TABLE_DYNAMIC] = symtab_of(self->files[BINARY_OWN].elf, SHT_DYNSYM);
}

static bool any_file_has_changed(struct symbols *self)
{
    for (size_t i = 0; i < BINARY_COUNT; i++)
        if (binary_has_changed(&self->files[i]))
            return true;
    return false;
}

// Only a look afterwards shows that all that was read came from the old contents.
static void serve_and_check(void *context)
{
    struct request *request = context;
    request->serve(request);
    request->symbols->is_untrusted = any_file_has_changed(request->symbols);
}

static void trim(struct symbols *self)
{
    for (size_t i = 0; i < BINARY_COUNT && self->debug_info; i++)
        binary_trim(&self->files[i]);
}

static bool mend(void *context, const void *address)
{
    struct symbols *self = ((struct request *)context)->symbols;
    trim(self);
    return self->debug_info && debug_info_mend(self->debug_info, address);
}

// False if the result cannot be trusted, and then no later one can.
static bool run(struct request *request)
{
    struct symbols *self = request->symbols;
    if (!self->is_untrusted && !guard_run(serve_and_check, mend, request))
        self->is_untrusted = true;
    return !self->is_untrusted;
}

static void find_flags(struct request *request)
{
    load(request);
    struct symbols *self = request->symbols;
    const struct binary *own = &self->files[BINARY_OWN];
    bool is_program = elf64_getehdr(own->elf)->e_type == ET_EXEC;
    // Some libraries can be run, and have an interpreter too; but a program has no SONAME.
    const Elf64_Phdr *dynamic = binary_segment(own, PT_INTERP) ? binary_segment(own, PT_DYNAMIC) : NULL;
    if (dynamic) {
        struct cursor in = binary_at(own, dynamic->p_vaddr);
        uint64_t tag;
        while ((tag = cursor_uint(&in, 8)) != DT_NULL && tag != DT_SONAME)
            cursor_take(&in, 8);
        is_program |= tag == DT_NULL;
    }
    request->flags = (is_program ? MODULE_PROGRAM : 0) | (self->debug_info ? 0 : MODULE_NO_LINES) |
                     (self->debug_info || self->tables[TABLE_FULL].count ? 0 : MODULE_STRIPPED);
}

uint32_t symbols_flags(struct symbols *symbols)
{
    struct request request = {symbols, .serve = find_flags};
    return run(&request) ? request.flags : MODULE_UNREADABLE;
}

uint64_t symbols_modified_ns(const struct symbols *symbols)
{
    return symbols->files[BINARY_OWN].modified_ns;
}

static void name_frame(struct symbols *self, const char *symbol, struct symbol_frame *frame)
{
    struct readable_name *row = table_upsert(&self->names, (const void *)&symbol, NULL);
    if (!row->name) {
        AUTO(buffer_free) struct buffer name = {0};
        row->language = name_from_symbol(symbol, &name);
        row->name = text_copy(name.size ? name.bytes : "?");
    }
    frame->name = row->name;
    if (!frame->language)
        frame->language = row->language;
}

static bool find_symbol(struct symbols *self, uint64_t address, struct symbol *found)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        if (symtab_find(&self->tables[i], address, found) && found->end > found->start)
            return true;
    if (!unnamed_function(&self->files[BINARY_OWN], address, found))
        return false;
    // A symbol without a size names the function that the unwind tables show to start there.
    struct symbol label;
    for (size_t i = 0; i < TABLE_COUNT && !found->name; i++)
        if (symtab_find(&self->tables[i], found->start, &label) && label.end == label.start)
            found->name = label.name;
    if (!found->name)
        found->name = variants_name(&self->variants, &self->files[BINARY_OWN], &self->tables[TABLE_DYNAMIC],
                                    found->start);
    return true;
}

static void locate_by_symbol(struct symbols *self, uint64_t address, struct symbol_location *location)
{
    struct symbol_frame *frame = &location->frames[0];
    struct symbol found = {0}, stub;
    bool is_known = find_symbol(self, address, &found);
    if (found.name) {
        name_frame(self, found.name, frame);
    } else if (unnamed_stub(&self->files[BINARY_OWN], &self->tables[TABLE_DYNAMIC], address, &stub) &&
               *stub.name) {
        name_frame(self, stub.name, frame);
        buffer_truncate(&self->stub_name, 0);
        buffer_format(&self->stub_name, "%s@plt", frame->name);
        frame->name = self->stub_name.bytes;
        found = stub;
        is_known = true;
    }
    if (is_known) {
        location->start = found.start;
        location->end = found.end;
    }
}

static void locate(struct request *request)
{
    load(request);
    struct symbols *self = request->symbols;
    struct symbol_location *location = request->location;
    bool is_named = self->debug_info && debug_info_locate(self->debug_info, request->address, location);
    if (!is_named)
        locate_by_symbol(self, request->address, location);
    trim(self);
}

static void clear(struct symbol_location *location)
{
    location->start = location->end = location->line_end = 0;
    location->compiler = NULL;
    location->count = 1;
    location->frames[0] = (struct symbol_frame){0};
}

void symbols_locate(struct symbols *symbols, uint64_t address, struct symbol_location *location)
{
    clear(location);
    if (!run(&(struct request){symbols, .address = address, .location = location, .serve = locate}))
        clear(location);
}

static void list_variables(struct request *request)
{
    load(request);
    const struct symtab *tables = request->symbols->tables;
    const struct symtab *table = &tables[tables[TABLE_FULL].count ? TABLE_FULL : TABLE_DYNAMIC];
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_size < request->size)
            continue;
        AUTO(buffer_free) struct buffer name = {0};
        name_from_symbol(symtab_name(table, i), &name);
        VEC_PUSH((variable_list *)request->bytes,
                 (struct variable){symbol->st_value, symbol->st_value + symbol->st_size,
                                   text_copy(name.size ? name.bytes : "?")});
    }
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct variable *)left)->start, ((const struct variable *)right)->start);
}

void symbols_list_variables(struct symbols *symbols, uint64_t least_bytes, variable_list *variables)
{
    if (!run(&(struct request){symbols, .bytes = variables, .size = least_bytes, .serve = list_variables}))
        variables_free(variables);
    VEC_SORT(variables, by_start);
    size_t kept = 0;
    VEC_EACH (variable, variables) {
        if (kept && variable->start < variables->items[kept - 1].end)
            free(variable->name);
        else
            variables->items[kept++] = *variable;
    }
    variables->count = kept;
}

void variables_free(variable_list *variables)
{
    VEC_EACH (variable, variables)
        free(variable->name);
    vec_free(variables);
}

static void copy_machine(struct request *request)
{
    *(uint32_t *)request->bytes = elf64_getehdr(request->symbols->files[BINARY_OWN].elf)->e_machine;
}

uint32_t symbols_machine(struct symbols *symbols)
{
    uint32_t machine = 0;
    return run(&(struct request){symbols, .bytes = &machine, .serve = copy_machine}) ? machine : 0;
}

static void copy_code(struct request *request)
{
    struct cursor in = binary_at(&request->symbols->files[BINARY_OWN], request->address);
    const void *code = cursor_take(&in, request->size);
    if (code)
        memcpy(request->bytes, code, request->size);
    request->copied = code;
}

bool symbols_read_code(struct symbols *symbols, uint64_t address, void *bytes, size_t size)
{
    struct request request = {symbols, .address = address, .bytes = bytes, .size = size, .serve = copy_code};
    return run(&request) && request.copied;
}
