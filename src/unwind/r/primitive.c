#include "unwind/r/primitive.h"

#include "base/hash.h"
#include "unwind/r/frame.h"

#include <string.h>

enum {
    LONG_VECTOR = 128, // elements, from which on the work outweighs the call
    MOST_PROTECTED = 8,
    MOST_ARGUMENTS = 2,
    NODE_BYTES = 16,            // a tag, which is 0 for an object, and a value
    PRIMITIVE_ENTRY_BYTES = 40, // in R's table of them; each starts with its name
    NAME_BYTES = 32,
};

// These are given long vectors, but leave the work to others, or take one element.
static const char *const passive[] = {"lapply", "vapply", "mapply", "rapply", "eapply", "do.call", "eval",
                                      "length", "dim",    "[[",     "[[<-",   "$",      "$<-",     "<-",
                                      "<<-",    "=",      "for",    "if",     "return"};

static bool is_passive(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(passive); i++)
        if (strcmp(name, passive[i]) == 0)
            return true;
    return name[0] == '.' || !name[0]; // .Call and its kin show as what they call
}

static bool is_long_vector(enum r_type type, const struct r_object *object)
{
    return type >= R_LOGICALS && type <= R_STRINGS && object->vector.length >= LONG_VECTOR;
}

// Whether it is a long vector, or a list of arguments that starts with one.
static bool holds_long_vector(struct script_walk *walk, uint64_t address)
{
    struct r_object object, item;
    enum r_type type = r_watch(walk, address, &object);
    for (int i = 0; i < MOST_ARGUMENTS && type == R_PAIRLIST; i++) {
        if (is_long_vector(r_watch(walk, object.cell.item, &item), &item))
            return true;
        type = r_watch(walk, object.cell.rest, &object);
    }
    return is_long_vector(type, &object);
}

// Byte code keeps its operands on the node stack, and has a builtin's arguments next to the top.
static bool has_long_operand(struct script_walk *walk, size_t count)
{
    uint64_t nodes[MOST_ARGUMENTS][NODE_BYTES / sizeof(uint64_t)];
    uint64_t top = r_word(walk, walk->interpreter->facts[R_FACT_NODE_STACK_TOP]);
    if (!script_read(walk, top - sizeof nodes, nodes, sizeof nodes))
        return false;
    for (size_t i = MOST_ARGUMENTS - count; i < MOST_ARGUMENTS; i++)
        if (!(uint32_t)nodes[i][0] && holds_long_vector(walk, nodes[i][1]))
            return true;
    return false;
}

// The primitive, or the wrapper of an internal function, that the running instruction calls.
static void name_by_instruction(struct script_walk *walk, const struct r_code *code, uint64_t instruction,
                                char *name)
{
    uint64_t call = r_code_expression_at(walk, code, instruction);
    if (r_text_is(walk, r_item(walk, call, 0), ".Internal"))
        call = r_item(walk, call, 1);
    struct r_object symbol, meaning;
    uint64_t head = r_item(walk, call, 0);
    if (r_read(walk, head, &symbol) != R_SYMBOL)
        return;
    enum r_type type = r_read(walk, symbol.symbol.value, &meaning);
    if (type == R_BUILTIN || type == R_SPECIAL || r_read(walk, symbol.symbol.internal, &meaning) != R_NULL)
        r_text(walk, head, name, NAME_BYTES);
}

static uint64_t frame_named(struct script_walk *walk, const char *name)
{
    return is_passive(name) ? 0 : r_frame_named(walk, name, SCRIPT_PRIMITIVE);
}

// What the cache holds for an instruction: a frame, with these in the place of its position.
enum { IS_SUBSCRIPT = 1, IS_KNOWN = 2, PRIMITIVE_KEY = 0x5201b };

static uint64_t look_up_instruction(struct script_walk *walk, const struct r_code *code, uint64_t instruction)
{
    uint64_t key = hash_mix(hash_mix(code->key, PRIMITIVE_KEY), instruction);
    uint64_t known = script_recall(walk, key);
    if (!known) {
        char name[NAME_BYTES] = "";
        name_by_instruction(walk, code, instruction, name);
        known = frame_named(walk, name) | IS_KNOWN | (name[0] == '[' ? IS_SUBSCRIPT : 0);
        script_remember(walk, key, known);
    }
    return known;
}

static uint64_t frame_of_builtin(struct script_walk *walk, const struct r_object *builtin)
{
    char name[NAME_BYTES];
    uint64_t entry = walk->interpreter->facts[R_FACT_PRIMITIVES] +
                     (uint64_t)builtin->primitive.number * PRIMITIVE_ENTRY_BYTES;
    bool is_read = memory_read_string(walk->memory, r_word(walk, entry), name, sizeof name);
    return is_read ? frame_named(walk, name) : 0;
}

static uint64_t find_frame(const struct r_state *state, const struct r_activation *activation)
{
    struct script_walk *walk = state->walk;
    uint64_t objects[MOST_PROTECTED], count = r_protected_read(state, activation, objects, MOST_PROTECTED);
    bool has_long_vector = false;
    for (uint64_t i = count; i-- > 0;) {
        struct r_object object;
        enum r_type type = r_watch(walk, objects[i], &object);
        if (type == R_BUILTIN) // called without byte code
            return has_long_vector ? frame_of_builtin(walk, &object) : 0;
        if (type == R_SPECIAL || type == R_CLOSURE || type == R_BYTE_CODE || type == R_ENVIRONMENT)
            break;
        has_long_vector |=
            is_long_vector(type, &object) || (type == R_PAIRLIST && holds_long_vector(walk, objects[i]));
    }
    struct r_code code;
    if (!r_runs_byte_code(activation) || !r_code_read(walk, activation->until.byte_code, &code))
        return 0;
    uint64_t known =
        look_up_instruction(walk, &code, r_instruction(walk, &activation->until, code.instructions));
    uint64_t frame = known & ~(uint64_t)(IS_SUBSCRIPT | IS_KNOWN);
    // What is subscripted may be long for any subscript.
    if (known & IS_SUBSCRIPT)
        return frame && has_long_operand(walk, 1) ? frame : 0;
    return frame && (has_long_vector || has_long_operand(walk, MOST_ARGUMENTS)) ? frame : 0;
}

void r_primitive_push(const struct r_state *state, const struct r_activation *activation)
{
    const struct trace *native = state->walk->native;
    uint32_t inner = 0;
    while (inner + 1 < native->count && !extent_holds(state->walk->interpreter->code, native->frames[inner]))
        inner++;
    // Byte code that has called nothing of R's is working on single numbers.
    struct extent own_stack = {native->stack_pointers[inner],
                               native->stack_pointers[MIN(inner + 1, native->count - 1)]};
    uint64_t frame = extent_holds(own_stack, state->now.counter_address) ? 0 : find_frame(state, activation);
    if (frame) {
        script_push(state->walk, frame);
        script_anchor(state->walk, own_stack.start);
    }
}
