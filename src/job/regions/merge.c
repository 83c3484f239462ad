#include "job/regions/merge.h"

#include "job/regions/region_thread.h"

#include <stdlib.h>

static int by_id(const void *first, const void *second)
{
    return COMPARE(((const struct member *)first)->node->id, ((const struct member *)second)->node->id);
}

// Other threads may add nodes between two calls.
static size_t list_nodes(struct member *members, size_t capacity)
{
    size_t count = 0;
    for (const struct region_thread *thread = threads_first(); thread; thread = thread->next)
        for (const struct node *node = thread->tree.nodes; node && count < capacity;
             node = node->next, count++)
            if (members)
                members[count].node = node;
    return count;
}

// Null for a parent that is not a region of this process.
static struct member *find_member(struct member *members, size_t count, const struct node *node)
{
    return bsearch(&(struct member){node}, members, count, sizeof *members, by_id);
}

static void adopt(struct member *parent, struct member *member)
{
    member->first = member;
    member->parent = parent;
    member->depth = parent->depth + 1;
    *(parent->child ? &parent->last_child->sibling : &parent->child) = member;
    parent->last_child = member;
}

struct member *merge_threads(void)
{
    size_t count = list_nodes(NULL, SIZE_MAX);
    struct tree paths = {.mask = 1};
    while (paths.mask < 2 * count)
        paths.mask = 2 * paths.mask + 1;
    paths.branches = calloc(paths.mask + 1, sizeof *paths.branches);
    struct member *root = paths.branches ? calloc(count + 1, sizeof *root) : NULL;
    if (root) {
        count = list_nodes(root + 1, count);
        qsort(root + 1, count, sizeof *root, by_id); // parents are older than their children
    }
    for (size_t i = 1; root && i <= count; i++) {
        const struct node *node = root[i].node;
        struct member *parent = find_member(root + 1, count, node->parent);
        parent = parent ? parent->first : root;
        const void *from = (const char *)parent + node->mistake;
        struct branch *branch = tree_branch(&paths, from, &node->name);
        if (branch->from) {
            struct member *first = root[i].first = find_member(root + 1, count, branch->to);
            root[i].twin = first->twin;
            first->twin = &root[i];
        } else {
            *branch = (struct branch){from, (struct node *)node};
            adopt(parent, &root[i]);
        }
    }
    free(paths.branches);
    return root;
}

const struct member *member_next(const struct member *member)
{
    if (member->child)
        return member->child;
    while (member && !member->sibling)
        member = member->parent;
    return member ? member->sibling : NULL;
}
