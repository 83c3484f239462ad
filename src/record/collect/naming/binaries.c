#include "record/collect/naming/binaries.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/collect/naming/file_copy.h"
#include "record/collect/naming/scripts.h"
#include "record/collect/naming/spinning.h"
#include "record/collect/naming/stacks.h"
#include "record/symbols/jit_image.h"

#include <elf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

struct known_binary {
    uint64_t path_hash, identity_hash;
    struct job_binary *binary;
};

struct frame_excerpt {
    uint32_t frame;
    struct source source;
};

void binaries_open(struct binaries *binaries, struct profile *profile, struct sources *sources)
{
    *binaries = (struct binaries){profile, sources, TABLE_OF(struct known_binary, binary),
                                  .excerpts = TABLE_OF(struct frame_excerpt, source)};
}

void binaries_close(struct binaries *binaries)
{
    TABLE_EACH (struct known_binary, known, &binaries->by_identity) {
        symbols_free(&known->binary->symbols);
        file_copy_free(&known->binary->copy);
        table_free(&known->binary->locations);
        variables_free(&known->binary->variables);
        buffer_free(&known->binary->contents);
        free(known->binary->path);
        free(known->binary);
    }
    table_free(&binaries->by_identity);
    vec_free(&binaries->frames);
    table_free(&binaries->excerpts);
    scripts_free(&binaries->scripts);
    stacks_free(&binaries->pending);
}

struct job_binary *binaries_find(struct binaries *binaries, const char *path,
                                 const struct file_identity *identity, bool is_program)
{
    uint64_t identity_hash = hash_bytes(identity->build_id, identity->build_id_size);
    identity_hash = hash_mix(hash_mix(identity_hash, identity->inode), identity->modified_ns);
    struct known_binary key = {hash_bytes(path, strlen(path)), hash_mix(identity_hash, identity->size_bytes)};
    struct known_binary *known = table_upsert(&binaries->by_identity, &key, NULL);
    if (!known->binary) {
        known->binary = alloc_zeroed(1, sizeof *known->binary);
        *known->binary = (struct job_binary){.path = text_copy(path),
                                             .identity = *identity,
                                             .is_program = is_program,
                                             .is_ours = fnmatch("libsonde[-.]*", path_name(path), 0) == 0,
                                             .locations = TABLE_OF(struct location, function_start)};
    }
    return known->binary;
}

// The kernel gives every process the same one. Its section headers come last.
static struct error *open_vdso(struct job_binary *binary)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return NULL;
    return symbols_open_image(image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize,
                              &binary->symbols);
}

static void open_symbols(struct job_binary *binary, uint32_t pid)
{
    AUTO(text_free) char *through_root = text_format("/proc/%u/root%s", pid, binary->path);
    AUTO(text_free) char *program = text_format("/proc/%u/exe", pid);
    const char *ways[] = {binary->path, through_root, program};
    // With nothing to check a file against, it might be any.
    bool can_be_checked = binary->identity.build_id_size || binary->identity.inode;
    for (size_t i = 0; i < COUNT_OF(ways) && can_be_checked && !binary->symbols; i++) {
        struct error *err = strstr(binary->path, "vdso") && !strchr(binary->path, '/')
                                ? open_vdso(binary)
                                : symbols_open(ways[i], binary->path, &binary->identity, &binary->symbols);
        error_free(&err);
    }
}

static void open_generated(struct job_binary *binary)
{
    if (binary->origin != ORIGIN_JIT_LIST)
        return;
    jit_image_link(binary->contents.bytes, binary->contents.size);
    AUTO(error_free)
    struct error *err = symbols_open_image(binary->contents.bytes, binary->contents.size, &binary->symbols);
}

static uint32_t define_module(struct binaries *binaries, const struct job_binary *binary, uint32_t flags)
{
    AUTO(buffer_free) struct buffer build_id = {0};
    for (uint32_t i = 0; i < binary->identity.build_id_size; i++)
        buffer_format(&build_id, "%02x", binary->identity.build_id[i]);
    struct module module = {profile_intern(binaries->profile, binary->path),
                            profile_intern(binaries->profile, build_id.bytes),
                            flags | (binary->is_program ? MODULE_PROGRAM : 0)};
    return profile_define(binaries->profile, ROW_MODULE, &module);
}

uint32_t binaries_module(struct binaries *binaries, struct job_binary *binary, uint32_t pid)
{
    if (binary->module)
        return binary->module;
    if (binary->origin) { // all generated code is one module
        open_generated(binary);
        binary->library = LIBRARY_OTHER;
        return binary->module = define_module(binaries, binary, 0);
    }
    worker_unlock(binary->path);
    open_symbols(binary, pid);
    binary->library = library_kind_of(binary->path);
    AUTO(text_free) char *target = realpath(binary->path, NULL); // libblas.so.3 may be a link to any BLAS
    binary->runtime = runtime_of_library(target ?: binary->path);
    uint32_t flags = binary->symbols ? symbols_flags(binary->symbols) : MODULE_UNREADABLE | MODULE_NO_LINES;
    worker_lock();
    return binary->module = define_module(binaries, binary, flags);
}

uint32_t binaries_unread_module(struct binaries *binaries, const struct job_binary *binary)
{
    return binary->module ?: define_module(binaries, binary, 0);
}

static char *make_up_name(const struct job_binary *binary, uint64_t start)
{
    if (binary->origin)
        return text_copy(GENERATED_CODE_NAME);
    return start ? text_format("%s+0x%jx", path_name(binary->path), (uintmax_t)start)
                 : text_format("%s+?", path_name(binary->path));
}

uint32_t binaries_unread_frame(struct binaries *binaries, const struct job_binary *binary)
{
    AUTO(text_free) char *name = make_up_name(binary, 0);
    struct function function = {.name = profile_intern(binaries->profile, name),
                                .module = binaries_unread_module(binaries, binary),
                                .flags = FUNCTION_UNNAMED};
    return profile_define(binaries->profile, ROW_FRAME,
                          &(struct frame){profile_define(binaries->profile, ROW_FUNCTION, &function)});
}

uint32_t binaries_define_frame(struct binaries *binaries, const struct frame *frame)
{
    struct frame_excerpt excerpt = {profile_define(binaries->profile, ROW_FRAME, frame)};
    if (binaries->keeps_source && !binaries_excerpt(binaries, excerpt.frame) &&
        sources_excerpt(binaries->sources, excerpt.frame, &excerpt.source))
        *(struct frame_excerpt *)table_upsert(&binaries->excerpts, &excerpt, NULL) = excerpt;
    return excerpt.frame;
}

const struct source *binaries_excerpt(const struct binaries *binaries, uint32_t frame)
{
    const struct frame_excerpt *excerpt = table_find(&binaries->excerpts, &frame);
    return excerpt ? &excerpt->source : NULL;
}

static uint32_t define_file(struct binaries *binaries, const struct job_binary *binary, const char *path)
{
    return path ? sources_file(binaries->sources, path, symbols_modified_ns(binary->symbols)) : 0;
}

static uint32_t define_frame(struct binaries *binaries, const struct job_binary *binary,
                             const struct symbol_location *found, uint32_t depth)
{
    const struct symbol_frame *named = &found->frames[depth];
    AUTO(text_free) char *made_up = named->name ? NULL : make_up_name(binary, found->start);
    struct function function = {.name = profile_intern(binaries->profile, made_up ? made_up : named->name),
                                .module = binary->module,
                                .file = define_file(binaries, binary, named->function_file),
                                .line = named->function_line,
                                .language = named->language,
                                .flags = made_up ? FUNCTION_UNNAMED : 0};
    struct frame frame = {.function = profile_define(binaries->profile, ROW_FUNCTION, &function),
                          .file = define_file(binaries, binary, named->file),
                          .line = named->line,
                          .flags = depth ? FRAME_INLINED : 0};
    return binaries_define_frame(binaries, &frame);
}

static void describe(struct binaries *binaries, struct job_binary *binary, struct location *location)
{
    struct symbol_location found = {.count = 1};
    worker_unlock(binary->path);
    if (binary->symbols)
        symbols_locate(binary->symbols, location->address, &found);
    if (binary->origin == ORIGIN_PERF_MAP)
        found.frames[0].name = binary->contents.bytes;
    for (uint32_t depth = 0; depth < found.count && !location->phase; depth++)
        location->phase = runtime_phase_of(found.frames[depth].name ?: "");
    location->waits_in = spinning_recognise(binary, location->address, &found);
    worker_lock();
    location->function_start = found.start;
    location->function_end = found.end;
    location->line_end = found.line_end;
    location->compiler = profile_intern(binaries->profile, found.compiler);
    location->first_frame = (uint32_t)binaries->frames.count;
    location->frame_count = found.count;
    for (uint32_t depth = 0; depth < found.count; depth++) {
        uint32_t frame = define_frame(binaries, binary, &found, depth);
        VEC_PUSH(&binaries->frames, frame);
    }
}

const struct location *binaries_known_location(const struct job_binary *binary, uint64_t address)
{
    return table_find(&binary->locations, &address);
}

const struct location *binaries_locate(struct binaries *binaries, struct job_binary *binary, uint64_t address,
                                       uint32_t pid)
{
    const struct location *known = binaries_known_location(binary, address);
    if (known)
        return known;
    binaries_module(binaries, binary, pid);
    struct location location = {address};
    describe(binaries, binary, &location);
    return memcpy(table_upsert(&binary->locations, &address, NULL), &location, sizeof location);
}

uint32_t binaries_extend_stack(struct binaries *binaries, uint32_t parent, const struct location *location)
{
    for (uint32_t i = 0; i < location->frame_count; i++)
        parent = profile_define(binaries->profile, ROW_STACK,
                                &(struct stack){parent, binaries->frames.items[location->first_frame + i]});
    return parent;
}
