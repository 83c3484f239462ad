#include "record/collect/naming/r_scripts.h"

#include "core/alloc.h"
#include "core/file.h"
#include "core/worker.h"
#include "record/symbols/r/match.h"
#include "unwind/r/shape.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SCRIPT_BYTES = 2 << 20, MAX_TOTAL_BYTES = 16 << 20 };

struct shaped {
    uint64_t shape;
    uint64_t node; // the last with this shape
};

struct r_script {
    char *path;
    uint64_t text_hash, text_bytes;
    struct r_syntax syntax;
    struct table by_shape;
    uint32_t *earlier; // for each node, the one before it with the same shape
};

struct r_scripts {
    VEC(struct r_script) all;
    uint64_t text_bytes;
};

// Where some code stands in a script.
struct finding {
    const struct r_script *script;
    uint32_t function;  // the node round it; 0 at the top level
    uint32_t statement; // the top-level one round it
    uint32_t line;
};

// What all the findings so far have in common.
struct verdict {
    struct finding common;
    uint32_t count;
    bool is_by_name; // they are of functions with the name that was called
    bool is_one_function;
};

static void script_free(struct r_script *script)
{
    free(script->path);
    free(script->earlier);
    r_syntax_free(&script->syntax);
    table_free(&script->by_shape);
}

void r_scripts_free(void *state)
{
    struct r_scripts *scripts = state;
    VEC_EACH (script, &scripts->all)
        script_free(script);
    vec_free(&scripts->all);
    free(scripts);
}

static bool is_body(const struct r_node *nodes, uint32_t node)
{
    return nodes[nodes[node].parent].form == R_FORM_FUNCTION && nodes[node].index == 2;
}

static void index_shapes(struct r_script *script)
{
    const struct r_node *nodes = script->syntax.nodes.items;
    script->by_shape = TABLE_OF(struct shaped, node);
    script->earlier = alloc_zeroed(script->syntax.nodes.count, sizeof *script->earlier);
    for (uint32_t node = 1; node < script->syntax.nodes.count; node++) {
        if (!nodes[node].first && !nodes[node].stage_line && !is_body(nodes, node))
            continue;
        uint64_t shape = r_syntax_running_shape(&script->syntax, node);
        struct shaped *shaped = table_upsert(&script->by_shape, &shape, NULL);
        script->earlier[node] = (uint32_t)shaped->node;
        shaped->node = node;
    }
}

// To read a pipe would take the script away from R.
static bool read_text(const char *path, struct buffer *text)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    AUTO(error_free) struct error *err = file_read(path, MAX_SCRIPT_BYTES, text);
    return !err && text->size;
}

bool r_scripts_add(void **state, const char *path)
{
    struct r_scripts *scripts = *state = *state ? *state : alloc_zeroed(1, sizeof *scripts);
    AUTO(buffer_free) struct buffer text = {0};
    worker_unlock(path);
    bool has_text = read_text(path, &text);
    worker_lock();
    if (!has_text)
        return false;
    struct r_script added = {.text_hash = hash_bytes(text.bytes, text.size), .text_bytes = text.size};
    VEC_EACH (script, &scripts->all) {
        if (strcmp(script->path, path) != 0)
            continue;
        if (script->text_hash == added.text_hash)
            return false;
        scripts->text_bytes -= script->text_bytes;
        script_free(script);
        *script = scripts->all.items[--scripts->all.count];
        break;
    }
    if (scripts->text_bytes + text.size > MAX_TOTAL_BYTES)
        return false;
    scripts->text_bytes += text.size;
    added.path = text_copy(path);
    r_syntax_parse(&added.syntax, text.bytes, text.size);
    index_shapes(&added);
    VEC_PUSH(&scripts->all, added);
    return true;
}

// The name that a function is given where it is defined, as in `name <-` or `object$name <-`. One that is a
// named argument, or a method as in `setMethod("name", ...)`, has that name if it was called by it.
static const char *function_name(const struct finding *finding, const char *called_as)
{
    const struct r_syntax *syntax = &finding->script->syntax;
    const struct r_node *nodes = syntax->nodes.items, *function = &nodes[finding->function];
    if (!finding->function)
        return "<top level>";
    const struct r_node *target = &nodes[r_syntax_item(syntax, function->parent, 1)];
    if (function->name == r_shape_text(R_SHAPE_SYMBOL, called_as, strlen(called_as)) ||
        target->shape == r_shape_text(R_SHAPE_STRING, called_as, strlen(called_as)))
        return *called_as ? called_as : "<anonymous>";
    if (nodes[function->parent].form == R_FORM_ASSIGNMENT) {
        if (target->first && nodes[target->first].shape == R_SHAPE_OF_NAME("$"))
            target = &nodes[target->last];
        if (target->text)
            return syntax->texts.bytes + target->text;
    }
    return "<anonymous>";
}

// The compiler makes a closure of the block in `local(...)`.
static bool is_local_block(const struct r_node *nodes, uint32_t node)
{
    return nodes[nodes[nodes[node].parent].first].shape == R_SHAPE_OF_NAME("local");
}

// Fills in all of the finding but its line. False if the node cannot be the site's root.
static bool find_owner(struct finding *finding, uint32_t root, const struct r_site *site)
{
    const struct r_node *nodes = finding->script->syntax.nodes.items;
    bool is_in_owner = false;
    for (uint32_t node = root; node; node = nodes[node].parent) {
        if (!finding->function && node != root && nodes[node].form == R_FORM_FUNCTION) {
            finding->function = node;
            is_in_owner |= nodes[nodes[node].last].shape == site->body &&
                           nodes[nodes[nodes[node].first].next].shape == site->parameters;
        }
        is_in_owner |= !finding->function && nodes[node].shape == site->body && is_local_block(nodes, node);
        finding->statement = node;
    }
    if (site->owner == R_OWNER_FUNCTION)
        return is_in_owner;
    return site->owner != R_OWNER_TOP_LEVEL ||
           (site->is_guest ? !finding->function : finding->statement == root);
}

static bool is_file(const char *name)
{
    return *name && *name != '<';
}

static bool fits_reference(const struct finding *finding, const struct script_place *place)
{
    uint32_t first_line = finding->script->syntax.nodes.items[finding->function].line;
    return !is_file(place->file) || (strcmp(finding->script->path, place->file) == 0 &&
                                     (!place->first_line || place->first_line == first_line));
}

static void weigh(struct verdict *verdict, const struct finding *finding, bool is_by_name)
{
    if (verdict->is_by_name > is_by_name)
        return;
    if (!verdict->count++ || is_by_name > verdict->is_by_name) {
        *verdict = (struct verdict){*finding, 1, is_by_name, true};
        return;
    }
    struct finding *common = &verdict->common;
    verdict->is_one_function &= common->script == finding->script && common->function == finding->function;
    common->line = verdict->is_one_function && common->line == finding->line ? common->line : 0;
}

static uint32_t line_of(const struct finding *finding, uint32_t root, const struct r_site *site,
                        const struct script_place *place)
{
    const struct r_syntax *syntax = &finding->script->syntax;
    uint32_t line = site->root ? r_match_line(syntax, root, site) : 0;
    if (line || !site->line)
        return line;
    return site->line + (is_file(place->file) ? 0 : syntax->nodes.items[finding->statement].line - 1);
}

static struct verdict search(const struct r_scripts *scripts, const struct r_site *site,
                             const struct script_place *place)
{
    struct verdict verdict = {0};
    VEC_EACH (script, &scripts->all) {
        const struct shaped *last = table_find(&script->by_shape, site->root ? &site->root : &site->body);
        for (uint32_t root = last ? (uint32_t)last->node : 0; root; root = script->earlier[root]) {
            struct finding finding = {script};
            if (!find_owner(&finding, root, site) || !fits_reference(&finding, place))
                continue;
            finding.line = line_of(&finding, root, site, place);
            weigh(&verdict, &finding, strcmp(function_name(&finding, place->name), place->name) == 0);
        }
    }
    return verdict;
}

void r_scripts_locate(void **state, struct cursor detail, struct script_place *place)
{
    static const char *const unnamed[] = {[R_OWNER_FUNCTION] = "<anonymous>",
                                          [R_OWNER_TOP_LEVEL] = "<top level>",
                                          [R_OWNER_UNKNOWN] = "<expression>"};
    struct r_site site;
    if (cursor_remaining(&detail) != sizeof site) // a remark or a primitive
        return;
    memcpy(&site, detail.at, sizeof site);
    uint32_t referred_line = site.line;
    struct verdict verdict = *state ? search(*state, &site, place) : (struct verdict){0};
    if (*state && !verdict.count && site.body) { // the owner is running code that is not in its text
        site.root = site.line = 0;
        verdict = search(*state, &site, place);
    }
    if (verdict.is_one_function) {
        const struct finding *found = &verdict.common;
        uint32_t first_line = found->function ? found->script->syntax.nodes.items[found->function].line : 1;
        *place = (struct script_place){function_name(found, place->name), found->script->path, first_line,
                                       found->line};
        return;
    }
    if (!*place->name)
        place->name = unnamed[MIN(site.owner, R_OWNER_UNKNOWN)];
    place->line = is_file(place->file) ? referred_line : 0;
}
