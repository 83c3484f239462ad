// Spelling a number out would double the cost of a boundary, so a region that has been spelled once is known
// again by its stem and its number.
#include "job/regions/calls.h"
#include "job/regions/library.h"

#include <limits.h>
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>

typedef void boundary(const char *name, size_t size);

enum { CACHED_NODES = 4096 };

// Returns the whole name's size.
static __attribute__((noinline)) size_t spell(boundary *pass, const char *name, size_t stem_size, long number)
{
    SHIELD_CALLER;
    char room[NAME_MAX_BYTES + 1], *long_text = NULL;
    const char *stem = name ? name : "", *space = stem_size ? " " : "";
    int length = (int)MIN(stem_size, INT_MAX);
    int size = snprintf(room, sizeof room, "%.*s%s%ld", length, stem, space, number);
    if (size > NAME_MAX_BYTES && asprintf(&long_text, "%.*s%s%ld", length, stem, space, number) < 0)
        long_text = NULL;
    pass(size > NAME_MAX_BYTES ? long_text : room, (size_t)MAX(size, 0));
    free(long_text);
    return (size_t)size;
}

static inline bool has_name(const struct node *node, const struct name *stem, long number)
{
    return node->number == number && name_equals(stem, &node->stem);
}

static inline size_t cache_index(const struct node *parent, const struct name *stem, long number)
{
    return (name_hash(stem, (uintptr_t)parent) + (size_t)number) % CACHED_NODES;
}

static __attribute__((noinline)) void begin_and_remember(const char *name, size_t size, long number)
{
    SHIELD_CALLER;
    size_t whole_size = spell(sonde_begin_padded, name, size, number);
    struct region_thread *thread = this_thread;
    struct node *node = thread && !thread->uncounted_calls && size ? thread->top->node : NULL;
    if (!node || node->takes_any_name || node->name.size != whole_size || whole_size > NAME_MAX_BYTES)
        return;
    node->stem = name_of(node->text, size);
    node->number = number;
    if (thread->numbered || (thread->numbered = calloc(CACHED_NODES, sizeof(struct node *))))
        thread->numbered[cache_index(node->parent, &node->stem, number)] = node;
}

static __attribute__((noinline)) void begin(const char *name, size_t size, long number)
{
    struct region_thread *thread = this_thread;
    if (LIKELY(thread && thread->numbered && size)) {
        struct name stem = name_of(name, size);
        struct node *node = thread->numbered[cache_index(thread->top->node, &stem, number)];
        if (LIKELY(node && node->parent == thread->top->node && has_name(node, &stem, number) &&
                   call_begin_known(thread, node)))
            return;
    }
    begin_and_remember(name, size, number);
}

static __attribute__((noinline)) void end(const char *name, size_t size, long number)
{
    const struct region_thread *thread = this_thread;
    if (LIKELY(thread && size && !thread->uncounted_calls)) {
        struct name stem = name_of(name, size);
        if (LIKELY(has_name(thread->top->node, &stem, number))) {
            sonde_leave((size_t)(thread->top - thread->calls));
            return;
        }
    }
    spell(sonde_end_padded, name, size, number);
}

void sonde_begin_numbered(const char *name, long number)
{
    if (library.is_on)
        begin(name, name ? strlen(name) : 0, number);
}

void sonde_end_numbered(const char *name, long number)
{
    if (library.is_on)
        end(name, name ? strlen(name) : 0, number);
}

void sonde_begin_padded_numbered(const char *name, size_t size, long number)
{
    if (library.is_on)
        begin(name, name_unpadded_size(name, size), number);
}

void sonde_end_padded_numbered(const char *name, size_t size, long number)
{
    if (library.is_on)
        end(name, name_unpadded_size(name, size), number);
}
