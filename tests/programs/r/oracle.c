// Runs the walker's hashes and the collector's parser inside R, where oracle.R holds them against R's own
// parser and source references. test_r.py builds it with those sources. Results go into the vectors given.
#include "core/file.h"
#include "record/symbols/r/match.h"
#include "unwind/r/code.h"

#include <string.h>
#include <unistd.h>

static struct script_walk walk;
static struct script_cache cache;
static struct memory memory;
static struct r_syntax syntax;

EXPORT uint64_t parse_script(uint64_t path, uint64_t is_whole);
EXPORT uint64_t find_statements(uint64_t statements, uint64_t lines);
EXPORT uint64_t find_instructions(uint64_t function, uint64_t lines);

static void *elements(uint64_t vector)
{
    return (char *)vector + R_VECTOR_HEADER_BYTES;
}

static uint64_t length_of(uint64_t vector)
{
    return ((const struct r_object *)vector)->vector.length;
}

// Each look has keys of its own, so that none depends on what R has freed.
static void begin_look(void)
{
    memory_open(&memory, memory_of_thread(getpid()), 1, UINT64_MAX);
    walk.memory = &memory;
    walk.cache = &cache;
    walk.cache_salt++;
}

uint64_t parse_script(uint64_t path, uint64_t is_whole)
{
    char name[SCRIPT_MAX_FILE_BYTES];
    begin_look();
    r_text(&walk, path, name, sizeof name);
    AUTO(buffer_free) struct buffer text = {0};
    AUTO(error_free) struct error *err = file_read(name, SIZE_MAX / 2, &text);
    r_syntax_free(&syntax);
    *(int32_t *)elements(is_whole) = !err && r_syntax_parse(&syntax, text.size ? text.bytes : "", text.size);
    return is_whole;
}

// The line of each top-level statement, if it has the shape of R's.
uint64_t find_statements(uint64_t statements, uint64_t lines)
{
    begin_look();
    uint64_t index = 0;
    for (size_t node = 1; node < syntax.nodes.count && index < length_of(statements); node++) {
        const struct r_node *statement = &syntax.nodes.items[node];
        struct r_code code;
        if (statement->parent || !r_code_read(&walk, ((uint64_t *)elements(statements))[index], &code))
            continue;
        bool is_same = r_code_shape(&walk, &code) == statement->shape;
        ((uint32_t *)elements(lines))[index++] = is_same ? statement->line : 0;
    }
    return lines;
}

// The line of each word of a compiled function, which is all that the script holds.
uint64_t find_instructions(uint64_t function, uint64_t lines)
{
    begin_look();
    struct r_code code;
    r_code_read(&walk, ((const struct r_object *)function)->closure.body, &code);
    uint32_t definition = 1;
    while (syntax.nodes.items[definition].parent)
        definition++;
    for (uint64_t word = 1; word < length_of(lines); word++) {
        struct r_site site = {0};
        r_code_label(&walk, &code, word, &site);
        ((uint32_t *)elements(lines))[word] =
            r_match_line(&syntax, syntax.nodes.items[definition].last, &site);
    }
    return lines;
}
