#include "unwind/r/frame.h"

#include "base/hash.h"

#include <string.h>

enum { MOST_ENVIRONMENTS = 64 };

// What the cache holds, besides frames.
enum { ELSEWHERE = 1, HAS_LINES, HAS_NO_LINES };

static const char *const name_operators[] = {"::", ":::", "$", "@"};
static const char *const loaders[] = {"library", "require", "loadNamespace", "requireNamespace"};

static void append(char *text, size_t capacity, const char *more)
{
    size_t size = strlen(text), added = MIN(strlen(more), capacity - size - 1);
    memcpy(text + size, more, added);
    text[size + added] = 0;
}

static bool is_one_of(struct script_walk *walk, uint64_t symbol, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (r_text_is(walk, symbol, names[i]))
            return true;
    return false;
}

// A namespace's parent holds its imports and is named for it, and the parent of that is base's namespace.
// Returns that named environment, or base's namespace; 0 if the code is in no package.
static uint64_t package_of(const struct r_state *state, uint64_t environment)
{
    struct r_object object;
    uint64_t child = environment;
    for (int i = 0; i < MOST_ENVIRONMENTS && environment != state->global_environment; i++) {
        if (environment == state->base_namespace)
            return child;
        if (r_read(state->walk, environment, &object) != R_ENVIRONMENT)
            break;
        child = environment;
        environment = object.environment.parent;
    }
    return 0;
}

static void name_package(struct script_walk *walk, uint64_t package)
{
    static const char prefix[] = "imports:";
    char name[SCRIPT_MAX_NAME_BYTES], *file = walk->code.file;
    size_t size = r_text(walk, r_attribute(walk, package, "name"), name, sizeof name);
    append(file, sizeof walk->code.file, "<");
    append(file, sizeof walk->code.file, size > strlen(prefix) ? name + strlen(prefix) : "base");
    append(file, sizeof walk->code.file, ">");
}

// The first line of a source reference, or 0. Its file goes to the walk's code.
static uint32_t read_reference(struct script_walk *walk, uint64_t reference)
{
    struct r_object object, file;
    if (r_read(walk, reference, &object) != R_INTEGERS ||
        r_read(walk, r_attribute(walk, reference, "srcfile"), &file) != R_ENVIRONMENT)
        return 0;
    char name[SCRIPT_MAX_FILE_BYTES], *path = walk->code.file;
    r_text(walk, r_named_item(walk, file.environment.bindings, "filename"), name, sizeof name);
    if (*name == '<') // such as "<text>"
        return 0;
    *path = 0;
    if (*name && *name != '/' &&
        r_text(walk, r_named_item(walk, file.environment.bindings, "wd"), path, sizeof name))
        append(path, sizeof name, "/");
    append(path, sizeof name, name);
    return (uint32_t)object.vector.first;
}

bool r_frame_has_lines(const struct r_state *state, const struct r_task *task)
{
    struct script_walk *walk = state->walk;
    uint64_t key = hash_mix(task->key, HAS_LINES), answer = script_recall(walk, key);
    if (!answer) {
        bool has_lines = !package_of(state, task->environment) || r_attribute(walk, task->closure, "srcref");
        answer = has_lines ? HAS_LINES : HAS_NO_LINES;
        script_remember(walk, key, answer);
    }
    return answer == HAS_LINES;
}

static void describe_function(const struct r_state *state, const struct r_task *task, struct r_site *site)
{
    struct script_walk *walk = state->walk;
    struct script_code *code = &walk->code;
    uint64_t name = task->called_as, package = package_of(state, task->environment);
    if (is_one_of(walk, r_item(walk, name, 0), name_operators, COUNT_OF(name_operators)))
        name = r_item(walk, name, 2);
    r_text(walk, name, code->name, sizeof code->name);
    if (package == state->base_namespace && is_one_of(walk, name, loaders, COUNT_OF(loaders)))
        code->flags = SCRIPT_IMPORT;
    code->first_line = read_reference(walk, r_attribute(walk, task->closure, "srcref"));
    if (!package) {
        site->body = r_code_shape(walk, &task->body);
        site->parameters =
            r_code_shape(walk, &(struct r_code){.key = task->key, .expression = task->parameters});
    } else if (!*code->file) {
        name_package(walk, package);
    }
}

static void begin_code(struct script_code *code)
{
    code->name[0] = code->file[0] = 0;
    code->first_line = code->flags = code->detail_size = 0;
}

static uint64_t define(struct script_walk *walk, uint64_t key)
{
    bool is_in_package = walk->code.file[0] == '<';
    uint64_t frame = script_frame(script_define(walk), is_in_package ? SCRIPT_NO_SOURCE : 0);
    if (script_frame_code(frame)) // otherwise the channel is full, and it is tried again
        script_remember(walk, key, frame);
    return frame;
}

static uint64_t describe(const struct r_state *state, const struct r_task *task,
                         const struct r_position *position, uint64_t key)
{
    struct script_walk *walk = state->walk;
    struct r_site site = {.owner = (uint8_t)task->owner, .is_guest = task->is_guest};
    enum r_whereabouts whereabouts =
        position ? r_code_find(walk, &task->root, position->expression, &site) : R_INSIDE;
    if (whereabouts == R_OUTSIDE)
        script_remember(walk, key, ELSEWHERE);
    if (whereabouts != R_INSIDE)
        return 0;
    begin_code(&walk->code);
    if (task->owner == R_OWNER_FUNCTION)
        describe_function(state, task, &site);
    if (position) {
        const struct r_code *compiled = position->compiled;
        site.root = site.body || task->owner != R_OWNER_FUNCTION ? r_code_shape(walk, &task->root) : 0;
        site.is_in_builtin = position->is_in_builtin;
        site.line = read_reference(walk, compiled ? r_code_label(walk, compiled, position->instruction, &site)
                                                  : position->reference);
    }
    memcpy(walk->code.detail, &site, sizeof site);
    walk->code.detail_size = sizeof site;
    return define(walk, key);
}

uint64_t r_frame_at(const struct r_state *state, const struct r_task *task, const struct r_position *position)
{
    uint64_t key = task->key;
    if (position) {
        key = hash_mix(hash_mix(key, task->root.key + task->is_guest),
                       position->expression + position->is_in_builtin);
        key = position->compiled ? hash_mix(hash_mix(key, position->compiled->key), position->instruction)
                                 : hash_mix(key, position->reference);
    }
    uint64_t frame = script_recall(state->walk, key);
    return frame == ELSEWHERE ? 0 : frame ? frame : describe(state, task, position, key);
}

uint64_t r_frame_named(struct script_walk *walk, const char *name, enum script_flag flag)
{
    uint64_t key = hash_bytes(name, strlen(name)), frame = script_recall(walk, key);
    if (frame)
        return frame;
    begin_code(&walk->code);
    append(walk->code.name, sizeof walk->code.name, name);
    walk->code.flags = flag;
    return define(walk, key);
}
