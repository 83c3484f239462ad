#include "unwind/python/walk.h"

#include "base/hash.h"
#include "unwind/python/code.h"

enum { MOST_INTERPRETERS = 256, MOST_STATES = 1 << 15, MOST_STATE_BYTES = 192, MOST_FRAME_BYTES = 112 };

enum { OWNED_BY_NATIVE_CALL = 3, REFERENCE_TAGS = 3 };

// The C library's record of a thread starts at its pthread_t, and is larger than this.
enum { DESCRIPTOR_BYTES = 1024 };

static uint64_t address_of(struct exported exported, const char *name)
{
    return exported.find(exported.module, name).start;
}

// 0 if it cannot be read.
static uint64_t exported_word(struct exported exported, uint64_t address)
{
    uint64_t word;
    return memory_word(exported.memory, address, &word) ? word : 0;
}

// As in Py_Version. Before there was that, each version is told by a function that it added.
static uint32_t find_version(struct exported exported)
{
    enum { FINAL = 0xf0 };
    uint64_t version = address_of(exported, "Py_Version");
    if (version)
        return (uint32_t)exported_word(exported, version);
    if (address_of(exported, "PyModule_AddObjectRef"))
        return INTERPRETER_VERSION(3, 10) << 16 | FINAL;
    return address_of(exported, "PyCMethod_New") ? INTERPRETER_VERSION(3, 9) << 16 | FINAL : 0;
}

// A fork or an unusual build may have the version's number and not its layout. From 3.11 on, the size of a
// code object, tp_basicsize, is where its bytecode starts (Objects/codeobject.c).
static bool has_layout(struct exported exported, const struct python_layout *layout)
{
    enum { SIZE_AFTER_LENGTH = 16 };
    uint64_t type = address_of(exported, "PyCode_Type");
    return type && (!layout->bytecode ||
                    exported_word(exported, type + layout->length + SIZE_AFTER_LENGTH) == layout->bytecode);
}

void python_detect(struct exported exported, struct interpreter *interpreter)
{
    enum { FIRST_CANDIDATE = 0xc0 }; // layouts still change in alphas and betas
    uint32_t version = find_version(exported);
    struct extent runtime = exported.find(exported.module, "_PyRuntime");
    struct extent evaluator = exported.find(exported.module, "_PyEval_EvalFrameDefault");
    bool is_free_threaded = address_of(exported, "_Py_DecRefShared");
    const struct python_layout *layout = python_layout(version >> 16 & 0xff, is_free_threaded);
    interpreter->version = version >> 16;
    // A build that traces references has a longer header in each object.
    if (version >> 24 != 3 || !layout || (version & 0xff) < FIRST_CANDIDATE || !runtime.start ||
        (!layout->serial && address_of(exported, "_Py_ForgetReference")) || !has_layout(exported, layout))
        return;

    uint64_t published = runtime.start;
    struct python_lists lists = layout->lists;
    if (!lists.first_interpreter)
        lists = (struct python_lists){
            (uint16_t)exported_word(exported, published + python_published_lists.first_interpreter),
            (uint16_t)exported_word(exported, published + python_published_lists.next_interpreter),
            (uint16_t)exported_word(exported, published + python_published_lists.first_thread)};
    const struct python_collector *collector =
        &python_collectors[(version >> 16 & 0xff) - PYTHON_FIRST_MINOR];
    interpreter->facts[PYTHON_COLLECTING] =
        layout->lists.first_interpreter ? (uint64_t)collector->state + collector->is_collecting
                                        : exported_word(exported, published + collector->state) +
                                              exported_word(exported, published + collector->is_collecting);
    interpreter->is_known = true;
    interpreter->lock = runtime; // the GIL's mutexes and conditions are the only ones in it
    interpreter->facts[PYTHON_IS_FREE_THREADED] = is_free_threaded;
    interpreter->facts[PYTHON_CODE_TYPE] = address_of(exported, "PyCode_Type");
    interpreter->facts[PYTHON_INTERPRETERS] = runtime.start + lists.first_interpreter;
    interpreter->facts[PYTHON_NEXT_INTERPRETER] = lists.next_interpreter;
    interpreter->facts[PYTHON_FIRST_THREAD] = lists.first_thread;
    interpreter->facts[PYTHON_OWN_STATE] = address_of(exported, "PyGILState_GetThisThreadState");
    interpreter->facts[PYTHON_EVALUATOR_START] = evaluator.start;
    interpreter->facts[PYTHON_EVALUATOR_END] = evaluator.end;
}

// 0 if it cannot be read.
static uint64_t pointer_at(struct python *python, uint64_t object, uint64_t offset)
{
    uint64_t word;
    return object && script_read(python->walk, object + offset, &word, sizeof word) ? word : 0;
}

// How many bytes into its bytecode a frame is; negative if that cannot be so.
static int64_t offset_of(struct python *python, const uint8_t *frame, const struct python_code *code)
{
    const struct python_layout *layout = python->layout;
    uint64_t instruction = word_at(frame, layout->instruction);
    if (!layout->bytecode)
        return (int64_t)MAX((int32_t)instruction, 0) * (python->minor == 10 ? 2 : 1);
    uint32_t copy = layout->copy_index ? (uint32_t)word_at(frame, layout->copy_index) : 0;
    uint64_t start = copy ? pointer_at(python, code->copies, (1 + (uint64_t)copy) * sizeof start)
                          : code->address + layout->bytecode;
    if (instruction + 2 == start) // it has yet to run the first
        return 0;
    return instruction - start <= code->size_bytes ? (int64_t)(instruction - start) : -1;
}

static bool push_frame(struct python *python, const uint8_t *frame)
{
    const struct python_code *code =
        python_code_at(python, word_at(frame, python->layout->code) & ~(uint64_t)REFERENCE_TAGS);
    int64_t offset = code ? offset_of(python, frame, code) : -1;
    uint64_t word = offset < 0 ? 0 : python_code_frame(python, code, (uint64_t)offset);
    if (word)
        script_push(python->walk, word);
    return offset >= 0;
}

// A signal can come between any two stores of the interpreter's, and find a link that is stale or unset. So
// each frame must have a code object and a place in it, and the chain must end as a whole one does.
// `call` is the record of the innermost native call, which only 3.11 needs.
static bool push_chain(struct python *python, uint64_t address, uint64_t call)
{
    const struct python_layout *layout = python->layout;
    struct script_walk *walk = python->walk;
    size_t size = MAX(layout->instruction, layout->owner) + sizeof(uint64_t);
    bool is_whole = true;
    walk->frames.depth = python->inner_depth;
    for (uint64_t depth = 0, milestone = 0; address && depth < SCRIPT_MAX_DEPTH; depth++) {
        uint8_t frame[MOST_FRAME_BYTES];
        if (address == milestone || !script_read(walk, address, frame, size))
            return false;
        milestone = depth & (depth - 1) ? milestone : address; // a circle comes back to one of these
        uint8_t owner = layout->owner ? frame[layout->owner] : 0;
        uint64_t caller = word_at(frame, layout->caller);
        if (python->minor >= 12 && owner >= OWNED_BY_NATIVE_CALL) {
            script_anchor(walk, address);
        } else if (!push_frame(python, frame)) {
            return false;
        } else if (python->minor == 11 && owner) {
            script_anchor(walk, call);
            call = pointer_at(python, call, layout->outer_call);
            if (caller != pointer_at(python, call, layout->call_frame))
                return false;
        }
        is_whole = !layout->owner || owner >= (python->minor == 11 ? 1 : OWNED_BY_NATIVE_CALL);
        address = caller;
    }
    if (address)
        script_push(walk, FRAME_WORD(TAG_MARKER, MARKER_BROKEN));
    return is_whole || address;
}

static bool push_thread(struct python *python, uint64_t top)
{
    const struct python_layout *layout = python->layout;
    if (!layout->outer_call)
        return push_chain(python, top, 0);
    if (push_chain(python, pointer_at(python, top, layout->call_frame), top))
        return true;
    // A native call is listed a moment before it is given its frame.
    uint64_t outer = pointer_at(python, top, layout->outer_call);
    return outer && push_chain(python, pointer_at(python, outer, layout->call_frame), outer);
}

enum outcome { NOT_HERE, FOUND, TORN };

// A state can bear a thread's id and no frames: one that it has made for a new thread, or has done with.
static enum outcome try_state(struct python *python, uint64_t address, uint64_t *next)
{
    const struct python_layout *layout = python->layout;
    uint8_t state[MOST_STATE_BYTES];
    *next = 0;
    if (!script_read(python->walk, address, state, layout->thread_id + sizeof(uint64_t)))
        return NOT_HERE;
    *next = word_at(state, PYTHON_NEXT_THREAD);
    if (python->walk->descriptor - word_at(state, layout->thread_id) >= DESCRIPTOR_BYTES)
        return NOT_HERE;
    if (!push_thread(python, word_at(state, layout->top_frame)))
        return TORN;
    return python->walk->frames.depth > python->inner_depth ? FOUND : NOT_HERE;
}

// The thread's state is sought in Python's lists, since its own ways to find it need the GIL in some
// versions and may allocate in others. The last that was found is tried first.
static enum outcome push_interpreter(struct python *python, uint64_t interpreter, bool is_only_one)
{
    uint64_t *found = &python->walk->hints[INTERPRETER_PYTHON], next;
    if (is_only_one && try_state(python, *found, &next) == FOUND)
        return FOUND;
    python->walk->frames.depth = python->inner_depth;
    enum outcome outcome = NOT_HERE;
    next = pointer_at(python, interpreter, python->walk->interpreter->facts[PYTHON_FIRST_THREAD]);
    for (uint32_t seen = 0; next && seen < MOST_STATES && outcome == NOT_HERE; seen++) {
        *found = next;
        outcome = try_state(python, *found, &next);
    }
    return outcome;
}

static struct python python_of(struct script_walk *walk)
{
    const uint64_t *facts = walk->interpreter->facts;
    uint32_t minor = walk->interpreter->version & 0xff;
    return (struct python){walk, python_layout(minor, facts[PYTHON_IS_FREE_THREADED]), minor,
                           facts[PYTHON_CODE_TYPE]};
}

uint64_t python_first_frame(struct script_walk *walk, uint64_t address)
{
    struct python python = python_of(walk);
    const struct python_code *code = python.layout ? python_code_at(&python, address) : NULL;
    return code ? python_code_frame(&python, code, 0) : 0;
}

// While the flag is up, the one thread that runs the interpreter's own code is the one that collects.
static bool is_collecting(struct python *python, uint64_t interpreter)
{
    const struct interpreter *known = python->walk->interpreter;
    return known->is_hidden && extent_holds(known->code, python->walk->native->frames[0]) &&
           (uint32_t)pointer_at(python, interpreter, known->facts[PYTHON_COLLECTING]) == 1;
}

// A thread has a state in each subinterpreter that it has entered. The newest is listed first.
bool python_walk(struct script_walk *walk)
{
    const uint64_t *facts = walk->interpreter->facts;
    struct python python = python_of(walk);
    if (!python.layout || !walk->descriptor)
        return false;
    uint64_t interpreter = pointer_at(&python, facts[PYTHON_INTERPRETERS], 0);
    for (uint32_t seen = 0; interpreter && seen < MOST_INTERPRETERS; seen++) {
        uint64_t next = pointer_at(&python, interpreter, facts[PYTHON_NEXT_INTERPRETER]);
        if (push_interpreter(&python, interpreter, !seen && !next) == TORN)
            return false;
        if (!seen && !next && is_collecting(&python, interpreter))
            walk->remark = "[garbage collection]";
        python.inner_depth = walk->frames.depth;
        interpreter = next;
    }
    return true;
}

static const uint8_t *object_at(const uint8_t *holder, unsigned offset)
{
    return holder ? (const uint8_t *)(word_at(holder, offset) & ~(uint64_t)REFERENCE_TAGS) : NULL;
}

// While a thread is in a native call its frames are whole, and no other thread changes them.
uint64_t python_glance(const struct interpreter *interpreter)
{
    uint32_t minor = interpreter->version & 0xff;
    const struct python_layout *layout = python_layout(minor, interpreter->facts[PYTHON_IS_FREE_THREADED]);
    const uint8_t *(*own_state)(void) = (const uint8_t *(*)(void))interpreter->facts[PYTHON_OWN_STATE];
    const uint8_t *frame = layout && own_state ? object_at(own_state(), layout->top_frame) : NULL;
    if (frame && layout->outer_call)
        frame = object_at(frame, layout->call_frame);
    if (!frame || (minor >= 12 && frame[layout->owner] >= OWNED_BY_NATIVE_CALL))
        return 0;
    const uint8_t *code = object_at(frame, layout->code);
    uint64_t instruction = word_at(frame, layout->instruction);
    // The two halves do not wait for each other.
    return hash_mix((uint64_t)code << 16, layout->bytecode ? instruction : (uint32_t)instruction) +
           hash_mix(word_at(code, layout->file) << 16,
                    word_at(code, layout->line_table) + (word_at(code, layout->first_line) << 48));
}
