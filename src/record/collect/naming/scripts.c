#include "record/collect/naming/scripts.h"

#include "base/hash.h"
#include "base/syscall.h"
#include "core/alloc.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/naming/r_scripts.h"
#include "record/collect/tasks/processes.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *known_versions;
    enum language language;
    script_locator *locate;                           // null if positions are lines
    void (*release)(void *state);                     // of `locate`
    bool (*add_file)(void **state, const char *path); // for SCRIPT_FILE; whether it tells anything new
} languages[INTERPRETER_KINDS] = {
    [INTERPRETER_PYTHON] = {"Python", "3.9 to 3.15", LANGUAGE_PYTHON},
    [INTERPRETER_R] = {"R", "4.2 to 4.6", LANGUAGE_R, r_scripts_locate, r_scripts_free, r_scripts_add},
};

// Equal code is kept once, however many processes have it and however often it is compiled anew.
struct known_code {
    struct job_binary *interpreter; // or null
    uint32_t kind, first_line, flags;
    uint32_t name, file, detail; // strings
    uint32_t folders[2]; // strings: where the process was and where the job started, for a relative file
};

struct code_id {
    uint32_t job, id, code;
};

struct located {
    struct script_position position;
    uint32_t frame;
};

struct script_file {
    struct binaries *binaries;
    struct known_code code;
};

struct scripts {
    struct table codes, ids, frames;
    void *states[INTERPRETER_KINDS];
    uint32_t last_id; // of those that our own walks have defined
    struct script_walk walk;
    struct script_cache cache;
};

const char *scripts_known_versions(enum interpreter_kind kind)
{
    return languages[kind].known_versions;
}

static struct scripts *scripts_of(struct binaries *binaries)
{
    if (!binaries->scripts) {
        binaries->scripts = alloc_zeroed(1, sizeof *binaries->scripts);
        binaries->scripts->codes = SET_OF(struct known_code);
        table_append(&binaries->scripts->codes, &(struct known_code){0});
        binaries->scripts->ids = TABLE_OF(struct code_id, code);
        binaries->scripts->frames = TABLE_OF(struct located, frame);
        binaries->scripts->last_id = CODE_RECORD_MAX_ID;
    }
    return binaries->scripts;
}

void scripts_free(struct scripts **scripts)
{
    struct scripts *self = *scripts;
    if (!self)
        return;
    for (int kind = 0; kind < INTERPRETER_KINDS; kind++)
        if (self->states[kind])
            languages[kind].release(self->states[kind]);
    table_free(&self->codes);
    table_free(&self->ids);
    table_free(&self->frames);
    free(self);
    *scripts = NULL;
}

static void tell_of_unknown(struct live_process *process, uint32_t kind)
{
    uint32_t version = process->space.interpreters[kind].version, kind_bit = 1U << kind;
    if (process->job->unknown_interpreters & kind_bit)
        return;
    process->job->unknown_interpreters |= kind_bit;
    const char *name = languages[kind].name;
    AUTO(text_free) char *what = text_format("%s functions and lines", name);
    AUTO(text_free) char *number = version ? text_format("%u.%u", version >> 8, version & 0xff) : NULL;
    AUTO(text_free)
    char *why = text_format("the job's %s is %s, and sonde knows the usual builds of %s", name,
                            number ? number : "of another version", languages[kind].known_versions);
    recording_note(&process->job->recording, what, why, NULL, 0);
}

void scripts_set_interpreter(struct live_process *process, enum interpreter_kind kind,
                             const struct interpreter *interpreter)
{
    process->space.interpreters[kind] = *interpreter;
    if (!interpreter->is_known)
        tell_of_unknown(process, kind);
}

void scripts_on_interpreter(struct live_process *process, const struct record *record)
{
    const struct interpreter_record *found = (const struct interpreter_record *)record;
    if (found->kind < INTERPRETER_KINDS)
        scripts_set_interpreter(process, (enum interpreter_kind)found->kind, &found->interpreter);
}

// Names in angle brackets are of no file.
static bool needs_resolving(const char *path)
{
    return *path && *path != '<' && (*path != '/' || strstr(path, "./"));
}

static void find_folders(const struct live_process *process, struct known_code *code)
{
    struct profile *profile = process->space.binaries->profile;
    AUTO(text_free) char *folder = proc_read_link(process->space.pid, "cwd");
    code->folders[0] = profile_intern(profile, folder);
    code->folders[1] = profile_rank(profile, process->job->recording.rank)->directory;
}

// It reads files.
static const char *resolve_file(struct profile *profile, const struct known_code *code)
{
    const char *path = profile_string(profile, code->file);
    for (size_t i = 0; i < COUNT_OF(code->folders) && needs_resolving(path); i++) {
        AUTO(text_free) char *joined = text_format("%s/%s", profile_string(profile, code->folders[i]), path);
        worker_unlock(joined);
        AUTO(text_free) char *resolved = code->folders[i] || *path == '/' ? realpath(joined, NULL) : NULL;
        worker_lock();
        if (resolved)
            return profile_string(profile, profile_intern(profile, resolved));
    }
    return path;
}

static void read_script_file(void *argument)
{
    AUTO(alloc_free) struct script_file *file = argument;
    struct scripts *scripts = file->binaries->scripts;
    uint32_t kind = file->code.kind;
    if (languages[kind].add_file(&scripts->states[kind], resolve_file(file->binaries->profile, &file->code)))
        table_clear(&scripts->frames); // they may be found in it
}

static void add_code(struct live_process *process, uint32_t id, struct known_code code, const char *name,
                     const char *file, struct cursor detail)
{
    struct binaries *binaries = process->space.binaries;
    struct scripts *scripts = scripts_of(binaries);
    const struct mapping *mapping =
        space_find(&process->space, process->space.interpreters[code.kind].code.start);
    code.interpreter = mapping ? mapping->binary : NULL;
    code.name = profile_intern(binaries->profile, name);
    code.file = profile_intern(binaries->profile, file);
    code.detail = profile_intern_bytes(binaries->profile, detail.at, cursor_remaining(&detail));
    if (*file != '/' && needs_resolving(file))
        find_folders(process, &code);
    if (code.flags & SCRIPT_ALIEN)
        tell_of_unknown(process, code.kind);
    if (code.flags & SCRIPT_FILE && languages[code.kind].add_file) {
        struct script_file *task = alloc_zeroed(1, sizeof *task);
        *task = (struct script_file){binaries, code};
        worker_add(&binaries->worker, read_script_file, task);
    }
    ((struct code_id *)table_upsert(&scripts->ids, &(struct code_id){process->job->id, id}, NULL))->code =
        table_index(&scripts->codes, table_upsert(&scripts->codes, &code, NULL));
}

void scripts_on_code(struct live_process *process, const struct record *record)
{
    const struct code_record *code = (const struct code_record *)record;
    struct cursor in = cursor_over(code->texts, record->size - sizeof *code);
    const char *name = cursor_string(&in), *file = cursor_string(&in);
    if (!in.failed && code->kind < INTERPRETER_KINDS)
        add_code(process, code->id, (struct known_code){NULL, code->kind, code->first_line, code->flags},
                 name, file, in);
}

// A script's time is counted to its interpreter's module.
static struct frame describe(struct binaries *binaries, const struct known_code *code,
                             const struct script_place *place, uint32_t file)
{
    struct profile *profile = binaries->profile;
    struct function function = {
        .name = profile_intern(profile, place->name),
        .module = code->interpreter ? binaries_unread_module(binaries, code->interpreter) : 0,
        .file = file,
        .line = file ? place->first_line : 0,
        .language = languages[code->kind].language,
        .flags = (code->flags & SCRIPT_REMARK ? FUNCTION_MARKER : 0) |
                 (code->flags & SCRIPT_PRIMITIVE ? FUNCTION_PRIMITIVE : 0) |
                 (code->flags & SCRIPT_IMPORT ? FUNCTION_IMPORT : 0)};
    return (struct frame){profile_define(profile, ROW_FUNCTION, &function), file, file ? place->line : 0};
}

struct script_position scripts_position(const struct space *space, uint64_t frame)
{
    const struct code_id *id = table_find(&scripts_of(space->binaries)->ids,
                                          &(struct code_id){space->job, script_frame_code(frame)});
    return id ? (struct script_position){id->code, script_frame_position(frame)}
              : (struct script_position){0};
}

bool scripts_has_name(struct binaries *binaries, struct script_position position)
{
    return table_find(&binaries->scripts->frames, &position);
}

void scripts_name(struct binaries *binaries, struct script_position position, uint32_t pid)
{
    if (scripts_has_name(binaries, position))
        return;
    struct profile *profile = binaries->profile;
    const struct known_code code = *(struct known_code *)table_row(&binaries->scripts->codes, position.code);
    if (code.interpreter)
        binaries_module(binaries, code.interpreter, pid);
    struct script_place place = {profile_string(profile, code.name), resolve_file(profile, &code),
                                 code.first_line, position.position};
    struct cursor detail =
        cursor_over(profile_string(profile, code.detail), profile_string_size(profile, code.detail));
    if (languages[code.kind].locate)
        languages[code.kind].locate(&binaries->scripts->states[code.kind], detail, &place);
    struct frame frame = describe(binaries, &code, &place, sources_file(binaries->sources, place.file, 0));
    uint32_t id = binaries_define_frame(binaries, &frame);
    ((struct located *)table_upsert(&binaries->scripts->frames, &position, NULL))->frame = id;
}

uint32_t scripts_frame(struct binaries *binaries, struct script_position position)
{
    const struct located *located = table_find(&binaries->scripts->frames, &position);
    if (located)
        return located->frame;
    struct profile *profile = binaries->profile;
    const struct known_code *code = table_row(&binaries->scripts->codes, position.code);
    struct script_place place = {code->name ? profile_string(profile, code->name) : "<expression>", NULL,
                                 code->first_line, position.position};
    bool has_line = code->file && !languages[code->kind].locate;
    struct frame frame = describe(
        binaries, code, &place, has_line ? profile_define(profile, ROW_FILE, &(struct file){code->file}) : 0);
    return profile_define(profile, ROW_FRAME, &frame);
}

static uint32_t define_from_outside(void *context, enum interpreter_kind kind, const struct script_code *code)
{
    struct live_process *process = context;
    uint32_t id = ++process->space.binaries->scripts->last_id;
    add_code(process, id, (struct known_code){NULL, kind, code->first_line, code->flags}, code->name,
             code->file, cursor_over(code->detail, code->detail_size));
    return id;
}

void scripts_add_file(struct live_process *process, enum interpreter_kind kind, const char *path)
{
    add_code(process, ++scripts_of(process->space.binaries)->last_id,
             (struct known_code){.kind = kind, .flags = SCRIPT_FILE}, "", path, cursor_over(NULL, 0));
}

// The C library gives the kernel a list that is part of each thread's record.
static uint64_t descriptor_of(uint32_t tid)
{
    uint64_t list = 0, size;
    SYSCALL(get_robust_list, tid, &list, &size);
    return list;
}

void scripts_mix_from_outside(struct live_thread *thread, struct memory *memory, struct trace *trace)
{
    struct live_process *process = thread->process;
    if (!space_has_interpreter(&process->space))
        return;
    struct scripts *scripts = scripts_of(process->space.binaries);
    struct script_walk *walk = &scripts->walk;
    walk->memory = memory;
    walk->cache = &scripts->cache;
    walk->cache_salt = hash_mix(hash_mix((uint64_t)process->pid << 32 | process->image, process->start_ns),
                                process->first_stack_pointer);
    walk->define = define_from_outside;
    walk->context = process;
    walk->tid = thread->tid;
    walk->is_main_thread = thread->tid == process->pid;
    walk->descriptor = descriptor_of(thread->tid);
    memcpy(walk->hints, thread->script_hints, sizeof walk->hints);
    script_mix(walk, process->space.interpreters, trace);
    memcpy(thread->script_hints, walk->hints, sizeof walk->hints);
}

bool scripts_is_lock(const struct space *space, uint64_t address)
{
    for (int kind = 0; kind < INTERPRETER_KINDS; kind++)
        if (extent_holds(space->interpreters[kind].lock, address))
            return true;
    return false;
}
