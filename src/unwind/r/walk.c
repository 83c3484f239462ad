// R opens a context for each call of a function. What that function is doing is told by the moment at which
// the next context was opened, or for the innermost, by the present one.
#include "unwind/r/walk.h"

#include "base/hash.h"
#include "unwind/r/frame.h"
#include "unwind/r/primitive.h"
#include "unwind/r/shape.h"

enum {
    MOST_PROTECTED = 32,      // objects that are searched for the running expression
    MOST_OWNER_DISTANCE = 64, // in contexts
    RECENT_CALLS = 16,
    TOP_LEVEL_KEY = 0x52070,
};

// The frames of one activation: its own, and that of any guest code that it runs. Either may be 0.
struct frames {
    uint64_t key, guest, own;
};

static bool read_function(const struct r_state *state, const struct r_context *context, struct r_task *task)
{
    struct r_object closure, call;
    *task = (struct r_task){.owner = R_OWNER_FUNCTION, .closure = context->function};
    if (r_watch(state->walk, context->function, &closure) != R_CLOSURE ||
        !r_code_read(state->walk, closure.closure.body, &task->body))
        return false;
    task->called_as = r_watch(state->walk, context->opened.call, &call) == R_CALL ? call.cell.item : 0;
    task->environment = closure.closure.environment;
    task->parameters = closure.closure.parameters;
    task->root = task->body;
    // `do.call` puts the closure itself in the call, and that may be a new one each time.
    task->key = hash_mix(hash_mix(task->body.key, task->parameters),
                         task->called_as == task->closure ? 0 : task->called_as);
    return true;
}

// Code belongs to the function whose call made the environment that it runs in.
static void find_owner(const struct r_state *state, struct r_context context, uint64_t environment,
                       struct r_task *task)
{
    bool is_global = environment == state->global_environment;
    for (int distance = 0; !is_global && distance < MOST_OWNER_DISTANCE && context.next; distance++) {
        if (context.flags & R_CONTEXT_FUNCTION && context.environment == environment &&
            read_function(state, &context, task))
            return;
        if (!r_context_read(state, context.next, &context))
            break;
    }
    enum r_owner owner = is_global ? R_OWNER_TOP_LEVEL : R_OWNER_UNKNOWN;
    *task = (struct r_task){.owner = owner, .key = TOP_LEVEL_KEY, .environment = environment};
}

// R protects `<-`, `if` and the like from the collector while they run, and then the call of them. A builtin
// function is protected in the same way, but without its call.
static uint64_t frame_by_protected(const struct r_state *state, const struct r_activation *activation,
                                   const struct r_task *task, struct r_position position)
{
    uint64_t objects[MOST_PROTECTED], count = r_protected_read(state, activation, objects, MOST_PROTECTED);
    for (uint64_t i = count; i-- > 0;) {
        struct r_object object;
        enum r_type type = r_watch(state->walk, objects[i], &object);
        position.is_in_builtin |= type == R_BUILTIN;
        if (type != R_SPECIAL || i + 1 == count)
            continue;
        position.expression = objects[i + 1];
        uint64_t frame = r_frame_at(state, task, &position);
        if (frame)
            return frame;
        position.is_in_builtin = false;
    }
    position.expression = task->root.expression;
    return task->root.instructions ? 0 : r_frame_at(state, task, &position);
}

// 0 unless the activation is running byte code that was compiled from the task's root, or a part of it.
static uint64_t frame_by_instruction(const struct r_state *state, const struct r_activation *activation,
                                     const struct r_task *task)
{
    const struct r_moment *until = &activation->until;
    struct r_code compiled = task->root;
    if (!r_runs_byte_code(activation) ||
        (until->byte_code != compiled.address && !r_code_read(state->walk, until->byte_code, &compiled)))
        return 0;
    uint64_t instruction = r_instruction(state->walk, until, compiled.instructions);
    return r_frame_at(state, task, &(struct r_position){compiled.expression, &compiled, instruction});
}

static uint64_t frame_in(const struct r_state *state, const struct r_activation *activation,
                         const struct r_task *task)
{
    uint64_t frame = frame_by_instruction(state, activation, task);
    // A guest runs under its host's source reference.
    struct r_position position = {activation->until.call,
                                  .reference = task->is_guest ? 0 : activation->until.reference};
    if (!frame && position.expression)
        frame = r_frame_at(state, task, &position);
    if (!frame)
        frame = frame_by_protected(state, activation, task, position);
    return frame ? frame : r_frame_at(state, task, NULL);
}

// 0 unless the code is a script's, and more than a name.
static uint64_t guest_frame(const struct r_state *state, const struct r_activation *activation, uint64_t code,
                            uint64_t environment)
{
    struct r_task task;
    struct r_object object;
    find_owner(state, activation->context, environment, &task);
    if ((task.owner == R_OWNER_FUNCTION && !r_frame_has_lines(state, &task)) ||
        !r_code_read(state->walk, code, &task.root) ||
        r_watch(state->walk, task.root.expression, &object) != R_CALL)
        return 0;
    task.is_guest = true;
    r_code_strengthen_key(state->walk, &task.root);
    // Such environments come and go, so the code stands for its owner.
    if (task.owner == R_OWNER_UNKNOWN)
        task.key = hash_mix(task.root.key, R_OWNER_UNKNOWN);
    return task.owner != R_OWNER_UNKNOWN || r_frame_has_lines(state, &task)
               ? frame_in(state, activation, &task)
               : 0;
}

static uint64_t promise_frame(const struct r_state *state, const struct r_activation *activation)
{
    struct r_object promise;
    if (r_watch(state->walk, r_word(state->walk, activation->until.promises), &promise) != R_PROMISE)
        return 0;
    return guest_frame(state, activation, promise.promise.code, promise.promise.environment);
}

// `source` hands each statement to `eval` as a vector of one expression.
static uint64_t eval_frame(const struct r_state *state, const struct r_activation *activation)
{
    struct r_object object;
    if (r_watch(state->walk, activation->context.arguments, &object) != R_PAIRLIST)
        return 0;
    uint64_t code = object.cell.item;
    if (r_watch(state->walk, code, &object) == R_EXPRESSIONS && object.vector.length == 1)
        code = object.vector.first;
    return guest_frame(state, activation, code, activation->context.environment);
}

// The statement that R has read from the script is the first object that it protects.
static uint64_t top_level_frame(const struct r_state *state, const struct r_activation *activation)
{
    struct r_task task = {.owner = R_OWNER_TOP_LEVEL, .key = TOP_LEVEL_KEY};
    if (!activation->until.protected_count ||
        !r_code_read(state->walk, r_word(state->walk, state->protected_objects), &task.root))
        return r_frame_at(state, &task, NULL);
    r_code_strengthen_key(state->walk, &task.root);
    return frame_in(state, activation, &task);
}

static void find_frames(const struct r_state *state, const struct r_activation *activation,
                        struct frames *frames)
{
    uint64_t promises = activation->until.promises;
    bool forces_promise = promises && promises != activation->context.opened.promises;
    struct r_task task = {0};
    frames->guest = forces_promise ? promise_frame(state, activation) : 0;
    if (!activation->context.next)
        frames->own = top_level_frame(state, activation);
    else if (!read_function(state, &activation->context, &task))
        frames->own = forces_promise ? 0 : eval_frame(state, activation);
    else if (forces_promise || !r_frame_has_lines(state, &task))
        frames->own = r_frame_at(state, &task, NULL);
    else
        frames->own = frame_in(state, activation, &task);
    // The other stages of a pipe are lazy arguments. magrittr evaluates the last one itself.
    if (!frames->guest && activation->inner_call &&
        r_shape_is_pipe(r_name_shape(state->walk, task.called_as)))
        frames->guest = guest_frame(state, activation, activation->inner_call, 0);
}

// Nothing is freed during a walk, so in a recursion equal addresses give equal frames. 0 if more matters.
static uint64_t repetition_key(const struct r_state *state, const struct r_activation *activation)
{
    const struct r_context *context = &activation->context;
    const struct r_moment *until = &activation->until;
    if (until->promises != context->opened.promises || !until->call)
        return 0;
    uint64_t instruction =
        until->instruction ? until->instruction : r_word(state->walk, until->counter_address);
    return hash_mix(hash_mix(hash_mix(context->function, 0), context->opened.call),
                    hash_mix(hash_mix(until->call, 0), instruction));
}

// A call from byte code to byte code is most of any stack, and is known again by its running code alone.
static void recall_frames(const struct r_state *state, const struct r_activation *activation, uint64_t key,
                          struct frames *frames)
{
    struct r_code running;
    bool is_plain = key && r_runs_byte_code(activation) &&
                    r_code_read(state->walk, activation->until.byte_code, &running);
    key = is_plain ? hash_mix(key, running.key) : 0;
    *frames = (struct frames){.own = key ? script_recall(state->walk, key) : 0};
    if (frames->own)
        return;
    find_frames(state, activation, frames);
    if (key && !frames->guest && script_frame_code(frames->own))
        script_remember(state->walk, key, frames->own);
}

static void push_activation(const struct r_state *state, const struct r_activation *activation,
                            struct frames *recent)
{
    uint64_t key = repetition_key(state, activation);
    struct frames *frames = &recent[key % RECENT_CALLS];
    if (!key || frames->key != key)
        recall_frames(state, activation, key, frames);
    frames->key = frames->guest ? 0 : key;
    if (frames->guest)
        script_push(state->walk, frames->guest);
    if (frames->own)
        script_push(state->walk, frames->own);
}

static void push_collection(struct script_walk *walk)
{
    const uint64_t *facts = walk->interpreter->facts;
    struct extent collector = {facts[R_FACT_COLLECTOR_START], facts[R_FACT_COLLECTOR_END]};
    for (uint32_t i = 0; i < walk->native->count; i++) {
        if (extent_holds(collector, walk->native->frames[i])) {
            script_push(walk, r_frame_named(walk, "[garbage collection]", SCRIPT_REMARK));
            script_anchor(walk, walk->native->stack_pointers[i]);
            return;
        }
    }
}

bool r_walk(struct script_walk *walk)
{
    struct r_state state;
    if (!walk->is_main_thread || !r_state_read(walk, &state))
        return false;
    push_collection(walk);
    struct frames recent[RECENT_CALLS] = {0};
    struct r_activation activation = {.until = state.now};
    const struct r_context *context = &activation.context;
    uint32_t depth = 0;
    bool seeks_primitive = !walk->skips_primitives;
    for (uint64_t address = state.context; address; address = context->next) {
        if (++depth > SCRIPT_MAX_DEPTH || !r_context_read(&state, address, &activation.context))
            return false;
        bool is_call = context->flags & R_CONTEXT_FUNCTION;
        bool is_activation = is_call || !context->next;
        if (is_activation && seeks_primitive)
            r_primitive_push(&state, &activation);
        seeks_primitive &= !is_activation;
        if (is_activation)
            push_activation(&state, &activation, recent);
        if (is_call)
            script_anchor(walk, context->is_on_node_stack ? context->opened.counter_address : address);
        if (is_call)
            activation.inner_call = context->opened.call;
        if (is_call || context->flags == R_CONTEXT_BUILTIN)
            activation.until = context->opened;
    }
    return true;
}
