#include "job/regions/tree.h"

#include "job/regions/library.h"
#include "profile/rows.h"

#include <stdlib.h>

enum {
    FIRST_BRANCHES = 64,
    MOST_NAMES = 10000,
    MOST_MISTAKES = 100,
    MOST_CORES = 8, // for one region: a thread that roams more widely would fill the channel
};

bool tree_open(struct tree *tree)
{
    *tree =
        (struct tree){.branches = calloc(FIRST_BRANCHES, sizeof(struct branch)), .mask = FIRST_BRANCHES - 1};
    return tree->branches;
}

// At most a quarter full, since a second probe is a branch that the CPU cannot predict.
static bool make_room(struct tree *tree)
{
    if (4 * tree->branch_count < tree->mask)
        return true;
    struct tree wider = {.mask = 2 * tree->mask + 1};
    wider.branches = calloc(wider.mask + 1, sizeof *wider.branches);
    if (!wider.branches)
        return false;
    for (const struct branch *branch = tree->branches; branch <= tree->branches + tree->mask; branch++)
        if (branch->from)
            *tree_branch(&wider, branch->from, &branch->to->name) = *branch;
    free(tree->branches);
    tree->branches = wider.branches;
    tree->mask = wider.mask;
    return true;
}

static bool open_account(const struct node *node, struct account *account, uint32_t cpu_number)
{
    struct tally_request request = {.kind = node->mistake ? TALLY_MISTAKE : TALLY_REGION,
                                    .region = node->parent->id,
                                    .key = node->mistake ? node->mistake : region_key(node->id, cpu_number),
                                    .name = node->text,
                                    .forms = node->mistake ? "s" : REGION_FORMS,
                                    .is_totals_only = node->tree->branch_count > NAMES_SAVED_BY_SLICE};
    *account = (struct account){.totals = library_tally(&request), .cpu_number = cpu_number};
    return account->totals;
}

static struct node *new_node(struct tree *tree, const struct node *parent, const struct name *name,
                             enum region_mistake mistake, uint32_t cpu_number)
{
    struct node *node = malloc(sizeof *node + name->size + 1);
    if (!node)
        return NULL;
    *node = (struct node){.name = *name,
                          .id = ++library.last_id,
                          .parent = parent,
                          .tree = tree,
                          .mistake = mistake,
                          .next = tree->nodes};
    node->name.text = memcpy(node->text, name->text, name->size);
    node->text[name->size] = 0;
    if (!open_account(node, &node->first, cpu_number)) {
        free(node);
        return NULL;
    }
    tree->nodes = node;
    return node;
}

static struct node *find_ancestor(const struct tree *tree, const struct node *node, const struct name *name)
{
    for (; node->tree == tree; node = node->parent)
        if (name_equals(name, &node->name))
            return (struct node *)node;
    return NULL;
}

static bool is_full(const struct tree *tree, enum region_mistake mistake)
{
    return mistake ? tree->mistake_count >= MOST_MISTAKES
                   : tree->branch_count - tree->mistake_count >= MOST_NAMES;
}

struct node *tree_node(struct tree *tree, const struct node *parent, const struct name *name,
                       enum region_mistake mistake, uint32_t cpu_number)
{
    static const char others_text[] = "[other regions]";
    const struct name others = name_of(others_text, sizeof others_text - 1);
    const void *from = branch_origin(parent, mistake);
    struct node *node = tree_branch(tree, from, name)->to;
    if (!node && is_full(tree, mistake)) {
        name = &others;
        node = tree_branch(tree, from, name)->to;
    }
    if (node || !make_room(tree))
        return node;

    node = mistake ? NULL : find_ancestor(tree, parent, name);
    node = node ? node : new_node(tree, parent, name, mistake, cpu_number);
    if (node) {
        node->takes_any_name |= name == &others;
        *tree_branch(tree, from, name) = (struct branch){from, node};
        tree->branch_count++;
        tree->mistake_count += mistake != MISTAKE_NONE;
    }
    return node;
}

struct account *node_account(struct node *node, uint32_t cpu_number)
{
    struct account *last = &node->first;
    size_t count = 1;
    for (; last->cpu_number != cpu_number && last->next; count++)
        last = last->next;
    if (last->cpu_number == cpu_number)
        return last;
    if (count >= MOST_CORES && cpu_number)
        return node_account(node, 0);
    struct account *account = malloc(sizeof *account);
    if (!account || !open_account(node, account, cpu_number)) {
        free(account);
        return &node->first;
    }
    last->next = account;
    return account;
}
