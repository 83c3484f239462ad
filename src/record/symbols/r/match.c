// Byte code gives the expression of each instruction, but keeps equal expressions once, so `i` may be any
// `i` of the function. What settles it is the order: the instructions before and after must fit too.
#include "record/symbols/r/match.h"

#include "unwind/r/shape.h"

enum { MOST_CHOICES = 64 }; // beyond which a label says nothing

struct labelled {
    uint32_t label, node;
};

struct matcher {
    const struct r_node *nodes;
    VEC(struct labelled) expressions; // that instructions may have come from
    const uint32_t *labels;
};

// The nodes that an instruction may have come from.
struct choices {
    uint32_t count; // 0 if nothing is known
    uint32_t nodes[MOST_CHOICES];
};

static bool is_statement(const struct r_node *nodes, const struct r_node *node)
{
    enum r_form form = nodes[node->parent].form;
    if (!node->parent || !node->index)
        return !node->parent;
    return form == R_FORM_BLOCK || (form == R_FORM_IF && node->index > 1) ||
           (form >= R_FORM_FUNCTION && !node->next);
}

static uint32_t statement_line(const struct r_node *nodes, uint32_t node)
{
    while (!nodes[node].stage_line && !is_statement(nodes, &nodes[node]))
        node = nodes[node].parent;
    return nodes[node].stage_line ?: nodes[node].line;
}

// Collects lines, and is left with 0 unless they were all the same.
struct agreement {
    uint32_t line, count;
};

static void agree(struct agreement *agreement, uint32_t line)
{
    agreement->line = !agreement->count++ || agreement->line == line ? line : 0;
}

// Names that are called or assigned to have no instructions, and inner functions have their own byte code.
static void gather(struct matcher *matcher, uint32_t node, uint32_t depth)
{
    const struct r_node *nodes = matcher->nodes;
    enum r_form form = nodes[node].form;
    VEC_PUSH(&matcher->expressions, (struct labelled){nodes[node].label, node});
    uint32_t passive_items = form == R_FORM_ASSIGNMENT || form == R_FORM_FOR ? 2 : 1;
    for (uint32_t item = nodes[node].first; item; item = nodes[item].next)
        if (form != R_FORM_FUNCTION && depth < R_SHAPE_MAX_DEPTH &&
            (nodes[item].index >= passive_items || nodes[item].first))
            gather(matcher, item, depth + 1);
}

static uint32_t depth_of(const struct r_node *nodes, uint32_t node)
{
    uint32_t depth = 0;
    for (; node; node = nodes[node].parent)
        depth++;
    return depth;
}

// Whether an instruction of `later` can come right after one of `earlier`. A block is entered at its first
// statement and left at its last, and each of the others ends with an instruction of its own, which drops
// its value. The parts of an `if` or a loop are in order. Of other calls' arguments, nothing is assumed.
static bool can_follow(const struct r_node *nodes, uint32_t earlier, uint32_t later)
{
    uint32_t from = earlier, to = later, from_depth = depth_of(nodes, from), to_depth = depth_of(nodes, to);
    while (from != to && (from_depth != to_depth || nodes[from].parent != nodes[to].parent)) {
        bool leaves = from_depth >= to_depth;
        const struct r_node *node = &nodes[leaves ? from : to];
        if (nodes[node->parent].form == R_FORM_BLOCK && (leaves ? node->next != 0 : node->index != 1))
            return false;
        *(leaves ? &from : &to) = node->parent;
        --*(leaves ? &from_depth : &to_depth);
    }
    enum r_form form = nodes[nodes[from].parent].form;
    if (from == to || form < R_FORM_BLOCK)
        return true;
    return form == R_FORM_BLOCK ? from == earlier && nodes[from].next == to
                                : nodes[from].index < nodes[to].index;
}

static bool is_chosen(const struct choices *choices, uint32_t node)
{
    for (uint32_t i = 0; i < choices->count; i++)
        if (choices->nodes[i] == node)
            return true;
    return false;
}

// Whether the node can be `step` instructions, 1 or -1, after one of the choices.
static bool adjoins(const struct r_node *nodes, const struct choices *choices, int step, uint32_t node)
{
    for (uint32_t i = 0; i < choices->count; i++)
        if (step > 0 ? can_follow(nodes, choices->nodes[i], node)
                     : can_follow(nodes, node, choices->nodes[i]))
            return true;
    return false;
}

// The choices for a label, given those of its neighbour. Equal neighbours share one label, so the choices
// also follow from each other.
static struct choices narrow(const struct matcher *matcher, const struct choices *known, uint32_t label,
                             int step)
{
    struct choices choices = {0};
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        VEC_EACH (expression, &matcher->expressions) {
            uint32_t node = expression->node;
            if (expression->label != label || is_chosen(&choices, node) ||
                (known->count && !adjoins(matcher->nodes, known, step, node) &&
                 !adjoins(matcher->nodes, &choices, step, node)))
                continue;
            if (choices.count == MOST_CHOICES)
                return (struct choices){0};
            choices.nodes[choices.count++] = node;
            has_grown = true;
        }
    }
    return choices;
}

static bool is_unique(const struct matcher *matcher, uint32_t label)
{
    size_t count = 0;
    VEC_EACH (expression, &matcher->expressions)
        count += expression->label == label;
    return count == 1;
}

// What the labels on one side allow for the one next to the middle. Those beyond a unique one add nothing.
static struct choices approach(const struct matcher *matcher, int step)
{
    int distance = 1;
    while (distance < R_SITE_REACH && !is_unique(matcher, matcher->labels[R_SITE_REACH - step * distance]))
        distance++;
    struct choices choices = {0};
    for (; distance > 0; distance--)
        choices = narrow(matcher, &choices, matcher->labels[R_SITE_REACH - step * distance], step);
    return choices;
}

// The compiler makes up some expressions, such as the NULL of `return()`. They fit nowhere, and get no line.
static uint32_t line_by_neighbours(const struct matcher *matcher)
{
    struct choices before = approach(matcher, 1), after = approach(matcher, -1);
    struct choices forward = narrow(matcher, &before, matcher->labels[R_SITE_REACH], 1);
    struct choices backward = narrow(matcher, &after, matcher->labels[R_SITE_REACH], -1);
    struct agreement agreement = {0};
    for (uint32_t i = 0; i < forward.count; i++)
        if (is_chosen(&backward, forward.nodes[i]))
            agree(&agreement, statement_line(matcher->nodes, forward.nodes[i]));
    return agreement.line;
}

static uint32_t compiled_line(const struct r_node *nodes, uint32_t compiled, const uint32_t *labels)
{
    struct matcher matcher = {nodes, .labels = labels};
    gather(&matcher, compiled, 0);
    struct agreement of_all = {0};
    VEC_EACH (expression, &matcher.expressions)
        if (nodes[expression->node].form != R_FORM_BLOCK)
            agree(&of_all, statement_line(nodes, expression->node));
    uint32_t line = of_all.line ? of_all.line : line_by_neighbours(&matcher);
    vec_free(&matcher.expressions);
    return line;
}

// The node is the innermost that the interpreter left a trace of. A builtin leaves none, and so may be any
// plain call among the node's statements.
static uint32_t interpreted_line(const struct r_node *nodes, uint32_t node, bool is_in_builtin)
{
    struct agreement agreement = {0};
    if (nodes[node].form != R_FORM_BLOCK)
        agree(&agreement, statement_line(nodes, node));
    for (uint32_t item = nodes[node].first; item; item = nodes[item].next)
        if (is_in_builtin && nodes[item].form == R_FORM_CALL && is_statement(nodes, &nodes[item]))
            agree(&agreement, nodes[item].line);
    return agreement.line;
}

uint32_t r_match_line(const struct r_syntax *syntax, uint32_t root, const struct r_site *site)
{
    uint32_t node = root;
    bool has_extra_dot = site->root != syntax->nodes.items[root].shape;
    for (uint32_t i = 0; node && i < MIN(site->step_count, R_SITE_MAX_STEPS); i++)
        node = r_syntax_item(syntax, node, site->steps[i] - (has_extra_dot && !i && site->steps[i]));
    if (!node)
        return 0;
    return site->is_compiled ? compiled_line(syntax->nodes.items, node, site->labels)
                             : interpreted_line(syntax->nodes.items, node, site->is_in_builtin);
}
