#include "job/agent/scripts.h"

#include "base/words.h"
#include "job/agent/agent.h"
#include "job/agent/counts/python_calls.h"
#include "job/probe/lookup.h"
#include "unwind/python/walk.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

atomic_bool scripts_are_present;

static struct interpreter interpreters[INTERPRETER_KINDS];
static LARGE_BSS _Alignas(64) struct script_cache known_code;

// A program that refers to a library's variable has the copy that counts.
static struct extent find_export(const void *module, const char *name)
{
    struct extent own = lookup_extent(module, name), copy = lookup_extent(_r_debug.r_map, name);
    return own.start && copy.start ? copy : own;
}

static bool program_name_starts_with(const char *prefix)
{
    static LARGE_BSS char path[PATH_MAX]; // under the lock of the modules
    path[MAX(SYSCALL(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1), 0)] = 0;
    return text_after(path_name(path), prefix) != NULL;
}

void scripts_notice(struct channel_writer *writer, uint32_t tid, const struct link_map *link,
                    const struct loaded_module *loaded)
{
    for (enum interpreter_kind kind = 0; kind < INTERPRETER_KINDS; kind++) {
        const struct interpreter_type *type = &interpreter_types[kind];
        if (!type->symbol || !lookup_extent(link, type->symbol).start)
            continue;
        struct interpreter found = {.code = {loaded->start, loaded->end}};
        struct memory memory;
        memory_open(&memory, (struct memory_source){0}, 1, UINT64_MAX); // all of the module is mapped
        type->detect((struct exported){find_export, link, loaded->unwind_index, &memory}, &found);
        found.is_hidden = !agent.settings.keeps_interpreter_frames &&
                          (link->l_prev || program_name_starts_with(type->program));
        interpreters[kind] = found;
        scripts_are_present |= found.is_known;
        if (kind == INTERPRETER_PYTHON && found.is_known && agent.settings.counts_calls)
            python_calls_prepare((struct exported){find_export, link}, &found);
        struct interpreter_record *record = agent_reserve(writer, RECORD_INTERPRETER, sizeof *record);
        if (record) {
            record->kind = kind;
            record->interpreter = found;
            agent_commit(writer, &record->record, tid);
        }
    }
}

void scripts_unload(uint64_t start)
{
    interpreters_unload(interpreters, start);
}

static uint32_t define(void *context, enum interpreter_kind kind, const struct script_code *code)
{
    struct thread *thread = context;
    size_t name_bytes = strlen(code->name) + 1, file_bytes = strlen(code->file) + 1;
    struct code_record *record = agent_reserve(&thread->writer, RECORD_CODE,
                                               sizeof *record + name_bytes + file_bytes + code->detail_size);
    if (!record)
        return 0;
    uint32_t id = atomic_fetch_add(&agent.channel.header->last_code, 1) % CODE_RECORD_MAX_ID + 1;
    record->id = id;
    record->kind = kind;
    record->first_line = code->first_line;
    record->flags = code->flags;
    memcpy(record->texts, code->name, name_bytes);
    memcpy(record->texts + name_bytes, code->file, file_bytes);
    memcpy(record->texts + name_bytes + file_bytes, code->detail, code->detail_size);
    agent_commit(&thread->writer, &record->record, thread->tid);
    return id;
}

static struct script_walk *walk_of(struct thread *thread)
{
    struct script_walk *walk = &thread->script;
    walk->memory = &thread->stack;
    walk->cache = &known_code;
    walk->define = define;
    walk->context = thread;
    walk->tid = thread->tid;
    walk->is_own_thread = true;
    walk->is_main_thread = thread->tid == agent.pid;
    walk->descriptor = (uint64_t)NEXT(pthread_self)();
    return walk;
}

uint32_t scripts_mix(struct thread *thread, bool skips_primitives)
{
    thread->script.skips_primitives = skips_primitives;
    return script_mix(walk_of(thread), interpreters, &thread->trace);
}

uint64_t scripts_python_frame(uint64_t code)
{
    struct thread *thread = this_thread;
    if (!thread || !thread_hold(thread))
        return 0;
    // The caller holds the object, so it can be read in place.
    memory_open(&thread->stack, memory_of_thread(thread->tid), 0, UINT64_MAX);
    struct script_walk *walk = walk_of(thread);
    walk->kind = INTERPRETER_PYTHON;
    walk->interpreter = &interpreters[INTERPRETER_PYTHON];
    prefetch_begin(&walk->prefetch, walk->tid, true);
    uint64_t frame = python_first_frame(walk, code);
    thread_release(thread);
    return frame;
}

uint64_t scripts_glance(void)
{
    const struct interpreter *python = &interpreters[INTERPRETER_PYTHON];
    if (!python->is_known)
        return !scripts_are_present;
    // A glance reads in place, and at its exit the main thread frees the frames of the others as they run.
    return this_thread && this_thread->tid == agent.pid ? python_glance(python) : 0;
}

const struct interpreter *scripts_interpreter(enum interpreter_kind kind)
{
    return scripts_are_present && interpreters[kind].is_known ? &interpreters[kind] : NULL;
}

// The path is made whole at once, since the job may be about to change its directory.
void scripts_report_file(enum interpreter_kind kind, const char *path)
{
    struct thread *thread = this_thread;
    if (!thread || !agent_is_on() || !thread_hold(thread))
        return;
    struct script_code *code = &thread->script.code;
    *code = (struct script_code){.flags = SCRIPT_FILE};
    long start = *path == '/' ? 0 : SYSCALL(getcwd, code->file, sizeof code->file);
    if (start >= 0 && (size_t)start + strlen(path) < sizeof code->file) {
        if (start)
            code->file[start - 1] = '/';
        memcpy(code->file + start, path, strlen(path) + 1);
        define(thread, kind, code);
    }
    thread_release(thread);
}
