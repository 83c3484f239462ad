#include "unwind/python/code.h"

#include "base/hash.h"
#include "unwind/python/lines.h"

#include <string.h>

enum { MOST_OBJECT_BYTES = 256, MOST_LINE_TABLE_BYTES = 16 << 20 };

// In the cache, in place of an id or a frame.
#define NOT_SHOWN UINT64_MAX

// The characters of a string.
struct text {
    uint32_t offset; // in its object; 0 if they are elsewhere, as a subclass's are
    uint32_t width;
    uint64_t length;
};

static struct text text_of(const struct python_layout *layout, const uint8_t *object)
{
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    uint32_t state = (uint32_t)word_at(object, layout->text_state) >> layout->kind_shift;
    uint32_t offset = state & IS_ASCII ? layout->ascii_text : layout->wide_text, width = state & WIDTH;
    bool is_usual = state & IS_COMPACT && (width == 1 || width == 2 || width == 4);
    return (struct text){is_usual ? offset : 0, width, word_at(object, layout->length)};
}

// Of as much of a string or of bytes as lies in the first `size` bytes of its object.
static uint64_t hash_contents(struct python *python, uint64_t address, size_t size, bool is_text)
{
    const struct python_layout *layout = python->layout;
    uint8_t object[MOST_OBJECT_BYTES];
    size_t in_page = SMALLEST_PAGE_BYTES - address % SMALLEST_PAGE_BYTES;
    if (!script_read(python->walk, address, object, size) &&
        (in_page >= size || in_page < layout->ascii_text ||
         !script_read(python->walk, address, object, size = in_page)))
        return 0;
    struct text text =
        is_text ? text_of(layout, object) : (struct text){layout->bytes, 1, word_at(object, layout->length)};
    size_t room = text.offset && text.offset < size ? size - text.offset : 0;
    return hash_mix(text.length, hash_bytes(object + text.offset, MIN(text.length * text.width, room)));
}

// With no serial number, a code object and its strings may all be freed and made anew in the same places.
static uint64_t hash_parts(struct python *python, const struct python_code *code)
{
    enum { NAME_BYTES = 112, LINE_TABLE_BYTES = 64 };
    if (code->file != python->file) {
        python->file = code->file;
        python->file_hash = hash_contents(python, code->file, MOST_OBJECT_BYTES, true);
    }
    return hash_mix(hash_mix(python->file_hash, hash_contents(python, code->name, NAME_BYTES, true)),
                    hash_contents(python, code->line_table, LINE_TABLE_BYTES, false));
}

const struct python_code *python_code_at(struct python *python, uint64_t address)
{
    const struct python_layout *layout = python->layout;
    struct python_code *code = &python->recent[hash_mix(0, address) % COUNT_OF(python->recent)];
    if (address && code->address == address)
        return code;
    uint8_t object[MOST_OBJECT_BYTES];
    if (!script_read(python->walk, address, object,
                     MAX(layout->line_table, layout->copies) + sizeof address) ||
        word_at(object, layout->type) != python->code_type)
        return NULL;
    *code = (struct python_code){.address = address,
                                 .name = word_at(object, layout->name),
                                 .file = word_at(object, layout->file),
                                 .line_table = word_at(object, layout->line_table),
                                 .copies = layout->copies ? word_at(object, layout->copies) : 0,
                                 .size_bytes = layout->bytecode ? 2 * word_at(object, layout->length) : 0,
                                 .first_line = (uint32_t)word_at(object, layout->first_line)};
    uint32_t serial = layout->serial ? (uint32_t)word_at(object, layout->serial) : 0;
    uint64_t key = hash_mix(hash_mix(hash_mix(0, address), code->name), code->file);
    key = hash_mix(hash_mix(key, code->size_bytes), code->first_line);
    code->key = hash_mix(key, serial ? serial : hash_parts(python, code));
    return code;
}

static size_t encode_utf8(uint32_t character, char *out)
{
    // Python keeps the bytes of a file's name that are not UTF-8 as lone surrogates.
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out = (char)character;
        return 1;
    }
    size_t size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | character % 64);
    *out = (char)(0xf00 >> size | character);
    return size;
}

static void copy_text(struct python *python, uint64_t address, char *out, size_t capacity)
{
    enum { MOST_CHARACTER_BYTES = 4 };
    struct memory *memory = python->walk->memory;
    uint8_t object[MOST_OBJECT_BYTES];
    struct text text = {0};
    if (memory_read(memory, address, object, python->layout->ascii_text))
        text = text_of(python->layout, object);
    size_t size = 0;
    for (uint64_t i = 0; text.offset && i < text.length && size + MOST_CHARACTER_BYTES < capacity; i++) {
        uint32_t character = 0;
        if (!memory_read(memory, address + text.offset + i * text.width, &character, text.width))
            break;
        size += encode_utf8(character, out + size);
    }
    out[size] = 0;
    python->walk->prefetch.misses++;
}

// The import system is Python code, but as much a part of the interpreter as its C is.
static uint64_t define(struct python *python, const struct python_code *code)
{
    static const char importer[] = "<frozen importlib._bootstrap", import[] = "[import]";
    struct script_code *out = &python->walk->code;
    copy_text(python, code->name, out->name, sizeof out->name);
    copy_text(python, code->file, out->file, sizeof out->file);
    out->first_line = code->first_line;
    out->flags = out->detail_size = 0;
    bool is_importer = memcmp(out->file, importer, sizeof importer - 1) == 0;
    if (is_importer && strcmp(out->name, "_find_and_load") == 0) {
        memcpy(out->name, import, sizeof import);
        out->file[0] = 0;
        out->flags = SCRIPT_REMARK | SCRIPT_IMPORT;
    } else if (is_importer && python->walk->interpreter->is_hidden) {
        return NOT_SHOWN;
    }
    return script_define(python->walk);
}

static uint32_t line_at(struct python *python, const struct python_code *code, uint64_t offset)
{
    struct python_line_table table = {python->minor, code->first_line,
                                      code->line_table + python->layout->bytes};
    if (!memory_word(python->walk->memory, code->line_table + python->layout->length, &table.size) ||
        table.size > MOST_LINE_TABLE_BYTES)
        return 0;
    python->walk->prefetch.misses += 1 + (uint32_t)(table.size / MEMORY_WINDOW_BYTES);
    // A module starts with an instruction on line 0.
    uint32_t line = python_line_at(python->walk->memory, table, offset);
    return line || offset ? line : code->first_line;
}

static uint64_t make_frame(struct python *python, const struct python_code *code, uint64_t offset)
{
    uint64_t id = script_recall(python->walk, code->key);
    if (!id) {
        id = define(python, code);
        script_remember(python->walk, code->key, id);
    }
    return id == NOT_SHOWN ? id : script_frame((uint32_t)id, line_at(python, code, offset));
}

uint64_t python_code_frame(struct python *python, const struct python_code *code, uint64_t offset)
{
    // From 3.13 on, a frame of the interpreter's own lies between a class's __init__ and its caller.
    if (code->name == code->file && !code->first_line)
        return 0;
    uint64_t key = hash_mix(code->key, offset), frame = script_recall(python->walk, key);
    if (UNLIKELY(!frame)) {
        frame = make_frame(python, code, offset);
        if (script_frame_code(frame))
            script_remember(python->walk, key, frame);
    }
    return frame == NOT_SHOWN ? 0 : frame;
}
