#include "unwind/r/code.h"

#include "unwind/r/shape.h"

enum {
    MOST_CELLS = 1 << 16,   // of one expression
    CELLS_PER_SEARCH = 128, // that r_code_find reads, on average
    KEY_CONSTANTS = 12,
    INDEX_REACH = 128, // instructions and their operands, on each side
};

// What the cache holds under a hash of these and an address or key.
enum {
    SYMBOL_SHAPE = 0x5200,
    CODE_SHAPE,
    CONSTANT_LABEL,
    EXPRESSION_INDEX,
    REFERENCE_INDEX,
    PLACE,
    POSTPONEMENTS
};

enum { NOTHING = 1 }; // in the cache, where 0 is what has been forgotten

struct hasher {
    struct script_walk *walk;
    enum r_type (*read)(struct script_walk *walk, uint64_t address, struct r_object *object);
    uint32_t depth, width; // of a label; a shape has no width
    uint32_t cells;
    bool has_failed;
};

static uint64_t hash_text(struct script_walk *walk, enum r_shape_kind kind, uint64_t address)
{
    char text[R_SHAPE_TEXT_BYTES + 1];
    size_t size = r_text(walk, address, text, sizeof text);
    return r_shape_text(kind, text, size);
}

static uint64_t hash_number(struct script_walk *walk, uint64_t address, const struct r_object *object)
{
    union {
        uint64_t word;
        double real;
        int32_t integer;
    } value = {object->vector.first};
    if (r_type_of(object) == R_COMPLEXES) // text spells only imaginary ones
        memory_word(walk->memory, address + R_VECTOR_HEADER_BYTES + sizeof(double), &value.word);
    if (r_type_of(object) >= R_REALS)
        return r_shape_number(value.real);
    return r_shape_number(value.integer == INT32_MIN ? __builtin_nan("") : value.integer);
}

static uint64_t hash_expression(struct hasher *hasher, uint64_t address, uint32_t depth);

static uint64_t hash_list(struct hasher *hasher, struct r_object cell, uint32_t depth)
{
    uint64_t hash = R_SHAPE_LIST;
    if (depth == hasher->depth) {
        hasher->has_failed |= !hasher->width;
        return hash;
    }
    uint32_t width = hasher->width ? hasher->width : UINT32_MAX;
    for (uint32_t index = 0; index < width && !hasher->has_failed; index++) {
        uint64_t item = hash_expression(hasher, cell.cell.item, depth + 1);
        uint64_t name = hash_expression(hasher, cell.cell.name, hasher->depth);
        if (!hasher->width || name != R_SHAPE_OF_NAME("value"))
            hash = r_shape_append(hash, name == R_SHAPE_NULL ? 0 : name, item);
        // After its parameters and body, a function has its source reference.
        if (index == 0 && item == R_SHAPE_OF_NAME("function"))
            width = 3;
        hasher->has_failed |= ++hasher->cells > MOST_CELLS;
        if (cell.cell.rest == cell.cell.name || !r_is_list(hasher->read(hasher->walk, cell.cell.rest, &cell)))
            break;
    }
    return hash;
}

// Symbols and NULL are never freed, and are most of the leaves, so their hashes are kept.
static uint64_t hash_expression(struct hasher *hasher, uint64_t address, uint32_t depth)
{
    struct script_walk *walk = hasher->walk;
    uint64_t key = hash_mix(SYMBOL_SHAPE, address), hash = script_recall(walk, key);
    if (hash)
        return hash;
    struct r_object object;
    enum r_type type = hasher->read(walk, address, &object);
    if (r_is_list(type))
        return hash_list(hasher, object, depth);
    if (type == R_SYMBOL || type == R_NULL) {
        hash = type == R_NULL ? R_SHAPE_NULL : hash_text(walk, R_SHAPE_SYMBOL, address);
        script_remember(walk, key, hash);
        return hash;
    }
    if (type < R_LOGICALS || type > R_STRINGS || object.vector.length != 1)
        return R_SHAPE_OPAQUE;
    return type == R_STRINGS ? hash_text(walk, R_SHAPE_STRING, address) : hash_number(walk, address, &object);
}

uint64_t r_name_shape(struct script_walk *walk, uint64_t address)
{
    return address ? hash_expression(&(struct hasher){walk, r_watch}, address, 0) : 0;
}

static uint64_t key_of(const struct r_code *code, uint64_t purpose)
{
    return hash_mix(code->key, purpose);
}

static bool read_compiled(struct script_walk *walk, const struct r_object *object, struct r_code *code)
{
    struct {
        uint64_t length, capacity, items[KEY_CONSTANTS];
    } pool;
    if (!script_read(walk, object->byte_code.constants + offsetof(struct r_object, vector), &pool,
                     sizeof pool) ||
        !pool.length)
        return false;
    code->instructions = object->byte_code.instructions + R_VECTOR_HEADER_BYTES;
    code->constants = object->byte_code.constants + R_VECTOR_HEADER_BYTES;
    code->constant_count = pool.length;
    code->expression = pool.items[0];
    code->key =
        hash_mix(code->key, hash_bytes(pool.items, MIN(pool.length, KEY_CONSTANTS) * sizeof(uint64_t)));
    return true;
}

bool r_code_read(struct script_walk *walk, uint64_t address, struct r_code *code)
{
    struct r_object object;
    enum r_type type = r_watch(walk, address, &object);
    *code = (struct r_code){address, hash_mix(type, address), address};
    if (type != R_CALL && type != R_BYTE_CODE)
        return type != R_UNREADABLE;
    code->key = hash_mix(hash_mix(code->key, object.cell.item), object.cell.rest);
    if (type == R_BYTE_CODE)
        return read_compiled(walk, &object, code);
    if (r_is_list(r_watch(walk, object.cell.rest, &object)))
        code->key = hash_mix(hash_mix(code->key, object.cell.item), object.cell.rest);
    return true;
}

void r_code_strengthen_key(struct script_walk *walk, struct r_code *code)
{
    struct hasher hasher = {walk, r_watch, .depth = 3, .width = 4};
    if (!code->instructions)
        code->key = hash_mix(code->key, hash_expression(&hasher, code->expression, 0));
}

uint64_t r_code_shape(struct script_walk *walk, const struct r_code *code)
{
    uint64_t shape = script_recall(walk, key_of(code, CODE_SHAPE));
    if (!shape) {
        struct hasher hasher = {walk, r_read, .depth = R_SHAPE_MAX_DEPTH};
        shape = hash_expression(&hasher, code->expression, 0);
        shape = hasher.has_failed ? NOTHING : shape;
        script_remember(walk, key_of(code, CODE_SHAPE), shape);
    }
    return shape == NOTHING ? 0 : shape;
}

// Tells the cache where each call below the list stands: in which list, and at which index. Returns the
// number of cells that it has read so far.
static uint32_t remember_places(struct script_walk *walk, const struct r_code *code, uint64_t list,
                                uint64_t place, uint32_t depth, uint32_t cells)
{
    struct r_object cell;
    if (depth > R_SITE_MAX_STEPS || script_recall(walk, hash_mix(SYMBOL_SHAPE, list)) ||
        !r_is_list(r_read(walk, list, &cell)))
        return cells;
    script_remember(walk, hash_mix(key_of(code, PLACE), list), place);
    for (uint16_t index = 0; ++cells < MOST_CELLS; index++) {
        cells = remember_places(walk, code, cell.cell.item, list << 16 | index, depth + 1, cells);
        if (cell.cell.rest == cell.cell.name || !r_is_list(r_read(walk, cell.cell.rest, &cell)))
            break;
    }
    return cells;
}

static bool recall_steps(struct script_walk *walk, const struct r_code *code, uint64_t address,
                         struct r_site *site)
{
    uint16_t upward[R_SITE_MAX_STEPS];
    uint8_t count = 0;
    while (address != code->expression) {
        uint64_t place = script_recall(walk, hash_mix(key_of(code, PLACE), address));
        if (!place || count == R_SITE_MAX_STEPS)
            return false;
        upward[count++] = (uint16_t)place;
        address = place >> 16;
    }
    for (site->step_count = 0; count > 0;)
        site->steps[site->step_count++] = upward[--count];
    return true;
}

// The cache forgets, so only a new reading can prove that an expression is elsewhere. The larger the code,
// the more often that is put off.
enum r_whereabouts r_code_find(struct script_walk *walk, const struct r_code *code, uint64_t address,
                               struct r_site *site)
{
    if (recall_steps(walk, code, address, site))
        return R_INSIDE;
    uint64_t key = key_of(code, POSTPONEMENTS), postponements = script_recall(walk, key);
    if (postponements) {
        script_remember(walk, key, postponements - 1);
        return R_UNSETTLED;
    }
    script_remember(walk, key,
                    remember_places(walk, code, code->expression, NOTHING, 0, 0) / CELLS_PER_SEARCH);
    return recall_steps(walk, code, address, site) ? R_INSIDE : R_OUTSIDE;
}

static uint64_t constant_at(struct script_walk *walk, const struct r_code *code, uint64_t index)
{
    uint64_t constant;
    bool is_read = index < code->constant_count &&
                   memory_word(walk->memory, code->constants + index * sizeof constant, &constant);
    return is_read ? constant : 0;
}

// The last two constants may be indexes, which give for each instruction the number of another constant.
static uint64_t find_index(struct script_walk *walk, const struct r_code *code, uint64_t purpose)
{
    uint64_t index = script_recall(walk, key_of(code, purpose));
    if (index)
        return index;
    index = NOTHING;
    for (uint64_t back = 1; back <= 2; back++) {
        uint64_t constant = constant_at(walk, code, code->constant_count - back);
        if (r_text_is(walk, r_attribute(walk, constant, "class"),
                      purpose == EXPRESSION_INDEX ? "expressionsIndex" : "srcrefsIndex"))
            index = constant;
    }
    script_remember(walk, key_of(code, purpose), index);
    return index;
}

// Reads the entries from `first` on, and returns how many there were.
static uint64_t read_index(struct script_walk *walk, uint64_t index, uint64_t first, uint32_t *entries,
                           uint64_t most)
{
    struct r_object object;
    if (index == NOTHING || r_read(walk, index, &object) != R_INTEGERS || first >= object.vector.length)
        return 0;
    uint64_t count = MIN(most, object.vector.length - first);
    uint64_t address = index + R_VECTOR_HEADER_BYTES + first * sizeof *entries;
    return memory_read(walk->memory, address, entries, count * sizeof *entries) ? count : 0;
}

static uint64_t look_up(struct script_walk *walk, const struct r_code *code, uint64_t purpose,
                        uint64_t instruction)
{
    uint32_t entry;
    return read_index(walk, find_index(walk, code, purpose), instruction, &entry, 1)
               ? constant_at(walk, code, entry)
               : 0;
}

uint64_t r_code_expression_at(struct script_walk *walk, const struct r_code *code, uint64_t instruction)
{
    return look_up(walk, code, EXPRESSION_INDEX, instruction);
}

static uint32_t label_of_constant(struct script_walk *walk, const struct r_code *code, uint32_t number)
{
    uint64_t key = hash_mix(key_of(code, CONSTANT_LABEL), number), label = script_recall(walk, key);
    if (!label && number < code->constant_count) {
        struct hasher hasher = {walk, r_read, R_LABEL_DEPTH, R_LABEL_WIDTH};
        label = hash_expression(&hasher, constant_at(walk, code, number), 0);
        script_remember(walk, key, label);
    }
    return (uint32_t)label;
}

uint64_t r_code_label(struct script_walk *walk, const struct r_code *code, uint64_t instruction,
                      struct r_site *site)
{
    uint32_t entries[2 * INDEX_REACH];
    int64_t middle = (int64_t)MIN(instruction, INDEX_REACH);
    int64_t count = (int64_t)read_index(walk, find_index(walk, code, EXPRESSION_INDEX),
                                        instruction - (uint64_t)middle, entries, COUNT_OF(entries));
    site->is_compiled = true;
    for (int step = -1; step <= 1 && middle < count; step += 2) {
        int slot = R_SITE_REACH;
        for (int64_t at = middle; at >= 0 && at < count && slot >= 0 && slot < R_SITE_LABELS; at += step) {
            if (at != middle && entries[at] == entries[at - step])
                continue;
            site->labels[slot] = label_of_constant(walk, code, entries[at]);
            slot += step;
        }
    }
    return look_up(walk, code, REFERENCE_INDEX, instruction);
}
