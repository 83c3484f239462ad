#include "unwind/r/state.h"

#include "unwind/eh_frame.h"
#include "unwind/instructions.h"

#include <setjmp.h>

// Offsets in a context, which is private to R. These are the same in all known versions. They follow a
// sigjmp_buf, whose size depends on the architecture.
enum {
    AFTER_JUMP = 0x10 + sizeof(sigjmp_buf),
    AT_PROTECTED_COUNT = AFTER_JUMP,
    AT_ARGUMENTS = AFTER_JUMP + 0x8,
    AT_FUNCTION = AFTER_JUMP + 0x10,
    AT_CALL = AFTER_JUMP + 0x20,
    AT_ENVIRONMENT = AFTER_JUMP + 0x28,
    AT_BYTE_CODE = AFTER_JUMP + 0x60,
    AT_COUNTER = AFTER_JUMP + 0x68,
    CONTEXT_BYTES = AFTER_JUMP + 0xb0,
};

static const struct r_layout {
    uint16_t instruction; // 0 if it has none
    uint16_t promises, node_stack_top, reference;
} layouts[] = {
    {0, AFTER_JUMP + 0x80, AFTER_JUMP + 0x88, AFTER_JUMP + 0x98},                 // R 4.2 and 4.3
    {AFTER_JUMP + 0x70, AFTER_JUMP + 0x88, AFTER_JUMP + 0x90, AFTER_JUMP + 0xa8}, // R 4.4 to 4.6
};

static const char *const exported_variables[] = {
    [R_FACT_CONTEXT] = "R_GlobalContext",
    [R_FACT_REFERENCE] = "R_Srcref",
    [R_FACT_PROTECTED] = "R_PPStack",
    [R_FACT_PROTECTED_COUNT] = "R_PPStackTop",
    [R_FACT_NODE_STACK_TOP] = "R_BCNodeStackTop",
    [R_FACT_PRIMITIVES] = "R_FunTab",
    [R_FACT_NODE_STACK_END] = "R_BCNodeStackEnd",
    [R_FACT_GLOBAL_ENVIRONMENT] = "R_GlobalEnv",
    [R_FACT_BASE_NAMESPACE] = "R_BaseNamespace",
};

// What can be learnt only while R runs. It is kept in the walk's cache.
enum lesson { LESSON_LAYOUT, LESSON_NODE_STACK, LESSON_BYTE_CODE, LESSON_COUNTER, LESSON_PROMISES, LESSONS };

enum { LESSON_KEY = 0x5201a, MOST_CODE_BYTES = 512, MOST_VARIABLES = 32 };

// The collector has no exported name, but is what R_gc calls first.
static struct extent find_collector(struct exported exported)
{
    struct extent caller = exported.find(exported.module, "R_gc");
    for (uint64_t at = caller.start + 1, target; exported.unwind_index && at <= caller.end; at++) {
        struct unwind_entry entry;
        if (instructions_direct_call(exported.memory, at, &target) &&
            eh_frame_find(exported.memory, (struct eh_frame_index){exported.unwind_index}, target, &entry) &&
            entry.code.start == target)
            return (struct extent){entry.code.start, entry.code.end};
    }
    return (struct extent){0};
}

void r_detect(struct exported exported, struct interpreter *interpreter)
{
    _Static_assert(R_FACTS <= COUNT_OF(interpreter->facts), "too many facts");
    uint64_t *facts = interpreter->facts;
    struct extent begin = exported.find(exported.module, "Rf_begincontext"),
                  collector = find_collector(exported);
    facts[R_FACT_BEGIN_START] = begin.start;
    facts[R_FACT_BEGIN_END] = begin.end;
    facts[R_FACT_COLLECTOR_START] = collector.start;
    facts[R_FACT_COLLECTOR_END] = collector.end;
    interpreter->is_known = begin.start != 0;
    for (size_t i = 0; i < COUNT_OF(exported_variables); i++) {
        facts[i] = exported.find(exported.module, exported_variables[i]).start;
        interpreter->is_known &= facts[i] != 0;
    }
}

uint64_t r_word(struct script_walk *walk, uint64_t address)
{
    uint64_t word;
    return address % sizeof word == 0 && script_read(walk, address, &word, sizeof word) ? word : 0;
}

static enum r_type type_at(struct script_walk *walk, uint64_t address)
{
    uint64_t header = r_word(walk, address);
    return header ? r_type_of(&(struct r_object){header}) : R_UNREADABLE;
}

static void learn(struct script_walk *walk, uint64_t *lessons, enum lesson lesson, uint64_t value)
{
    lessons[lesson] = value;
    script_remember(walk, LESSON_KEY + lesson, value);
}

// The outermost context is made by hand, with known values, so it shows where its members are.
static void learn_layout(struct script_walk *walk, uint64_t context, uint64_t *lessons)
{
    uint64_t next, words[CONTEXT_BYTES / sizeof(uint64_t)];
    for (int depth = 0; depth < SCRIPT_MAX_DEPTH && memory_word(walk->memory, context, &next) && next;
         depth++)
        context = next;
    if (!memory_read(walk->memory, context, words, sizeof words))
        return;
    struct r_object object;
    uint64_t null = words[AT_CALL / 8], end = r_word(walk, walk->interpreter->facts[R_FACT_NODE_STACK_END]);
    if (r_read(walk, null, &object) != R_NULL ||
        r_read(walk, words[AT_ENVIRONMENT / 8], &object) != R_ENVIRONMENT)
        return;
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        uint64_t start = words[layouts[i].node_stack_top / 8];
        if (words[layouts[i].reference / 8] == null && !words[layouts[i].promises / 8] && start &&
            start < end && start == words[layouts[i].node_stack_top / 8 + 1]) {
            learn(walk, lessons, LESSON_LAYOUT, i + 1);
            learn(walk, lessons, LESSON_NODE_STACK, start);
        }
    }
}

static bool points_into(struct script_walk *walk, uint64_t counter, uint64_t byte_code)
{
    struct r_object object;
    if (r_watch(walk, byte_code, &object) != R_BYTE_CODE)
        return false;
    uint64_t instructions = object.byte_code.instructions;
    return r_watch(walk, instructions, &object) == R_INTEGERS &&
           counter - instructions - R_VECTOR_HEADER_BYTES < object.vector.length * sizeof(int32_t);
}

// R hides the variables that say which byte code is running, and where, and for which lazy argument. But
// it saves them in each new context, so they are among the few that the code for that refers to. Each
// gives itself away by what it points to, once it is in use.
static void learn_hidden_variables(struct script_walk *walk, uint64_t *lessons)
{
    const uint64_t *facts = walk->interpreter->facts;
    uint8_t code[MOST_CODE_BYTES];
    uint64_t variables[MOST_VARIABLES], start = facts[R_FACT_BEGIN_START];
    size_t size = MIN(facts[R_FACT_BEGIN_END] - start, sizeof code);
    if (!script_read(walk, start, code, size))
        return;
    size_t count =
        instructions_variables(walk->memory, cursor_over(code, size), start, variables, COUNT_OF(variables));
    for (size_t i = 0; i < count; i++) {
        uint64_t value = r_word(walk, variables[i]), beyond = r_word(walk, value);
        if (!lessons[LESSON_BYTE_CODE] && type_at(walk, value) == R_BYTE_CODE &&
            type_at(walk, r_word(walk, value + offsetof(struct r_object, byte_code.constants))) == R_LIST)
            learn(walk, lessons, LESSON_BYTE_CODE, variables[i]);
        if (!lessons[LESSON_PROMISES] && type_at(walk, beyond) == R_PROMISE &&
            type_at(walk, r_word(walk, beyond + offsetof(struct r_object, promise.environment))) ==
                R_ENVIRONMENT)
            learn(walk, lessons, LESSON_PROMISES, variables[i]);
    }
    for (size_t i = 0; i < count && lessons[LESSON_BYTE_CODE] && !lessons[LESSON_COUNTER]; i++)
        if (points_into(walk, r_word(walk, r_word(walk, variables[i])),
                        r_word(walk, lessons[LESSON_BYTE_CODE])))
            learn(walk, lessons, LESSON_COUNTER, variables[i]);
}

bool r_state_read(struct script_walk *walk, struct r_state *state)
{
    const uint64_t *facts = walk->interpreter->facts;
    uint64_t lessons[LESSONS], context = r_word(walk, facts[R_FACT_CONTEXT]);
    for (enum lesson lesson = 0; lesson < LESSONS; lesson++)
        lessons[lesson] = script_recall(walk, LESSON_KEY + lesson);
    if (context && (!lessons[LESSON_LAYOUT] || !lessons[LESSON_NODE_STACK]))
        learn_layout(walk, context, lessons);
    if (!lessons[LESSON_NODE_STACK] || lessons[LESSON_LAYOUT] - 1 >= COUNT_OF(layouts)) {
        if (r_word(walk, context) && !script_recall(walk, LESSON_KEY + LESSONS)) {
            walk->code = (struct script_code){.flags = SCRIPT_ALIEN};
            script_remember(walk, LESSON_KEY + LESSONS, script_define(walk));
        }
        return false;
    }
    if (!lessons[LESSON_BYTE_CODE] || !lessons[LESSON_COUNTER] || !lessons[LESSON_PROMISES])
        learn_hidden_variables(walk, lessons);

    uint32_t protected_count = 0;
    script_read(walk, facts[R_FACT_PROTECTED_COUNT], &protected_count, sizeof protected_count);
    *state = (struct r_state){
        .walk = walk,
        .layout = &layouts[lessons[LESSON_LAYOUT] - 1],
        .node_stack = {lessons[LESSON_NODE_STACK], r_word(walk, facts[R_FACT_NODE_STACK_END])},
        .context = context,
        .protected_objects = r_word(walk, facts[R_FACT_PROTECTED]),
        .global_environment = r_word(walk, facts[R_FACT_GLOBAL_ENVIRONMENT]),
        .base_namespace = r_word(walk, facts[R_FACT_BASE_NAMESPACE]),
        .now = {.byte_code = r_word(walk, lessons[LESSON_BYTE_CODE]),
                .counter_address = r_word(walk, lessons[LESSON_COUNTER]),
                .promises = r_word(walk, lessons[LESSON_PROMISES]),
                .reference = r_word(walk, facts[R_FACT_REFERENCE]),
                .protected_count = protected_count},
    };
    return true;
}

static uint64_t member(const uint8_t *context, size_t offset)
{
    uint64_t word;
    __builtin_memcpy(&word, context + offset, sizeof word);
    return word;
}

bool r_context_read(const struct r_state *state, uint64_t address, struct r_context *context)
{
    uint8_t copy[CONTEXT_BYTES];
    const uint8_t *bytes = (const uint8_t *)address;
    // R allocates its node stack once, and never frees it.
    bool is_on_node_stack =
        extent_holds(state->node_stack, address) && extent_holds(state->node_stack, address + sizeof copy);
    if (!(is_on_node_stack && state->walk->is_own_thread) &&
        !memory_allows_in_place(state->walk->memory, address, sizeof copy)) {
        if (!script_read(state->walk, address, copy, sizeof copy))
            return false;
        bytes = copy;
    }
    const struct r_layout *layout = state->layout;
    *context = (struct r_context){
        .next = member(bytes, 0),
        .flags = (uint32_t)member(bytes, sizeof(uint64_t)),
        .function = member(bytes, AT_FUNCTION),
        .arguments = member(bytes, AT_ARGUMENTS),
        .environment = member(bytes, AT_ENVIRONMENT),
        .opened = {.byte_code = member(bytes, AT_BYTE_CODE),
                   .counter_address = member(bytes, AT_COUNTER),
                   .instruction = layout->instruction ? member(bytes, layout->instruction) : 0,
                   .promises = member(bytes, layout->promises),
                   .reference = member(bytes, layout->reference),
                   .call = member(bytes, AT_CALL),
                   .protected_count = (uint32_t)member(bytes, AT_PROTECTED_COUNT)},
        .is_on_node_stack = is_on_node_stack,
    };
    return true;
}

size_t r_protected_read(const struct r_state *state, const struct r_activation *activation, uint64_t *objects,
                        size_t most)
{
    uint64_t start = activation->context.opened.protected_count, end = activation->until.protected_count;
    size_t count = end > start ? MIN(end - start, most) : 0;
    uint64_t address = state->protected_objects + (end - count) * sizeof *objects;
    return count && script_read(state->walk, address, objects, count * sizeof *objects) ? count : 0;
}

uint64_t r_instruction(struct script_walk *walk, const struct r_moment *moment, uint64_t instructions)
{
    uint64_t index = moment->instruction;
    if (!index)
        index = (r_word(walk, moment->counter_address) - instructions) / sizeof(uint64_t);
    return MIN(index, UINT32_MAX);
}
