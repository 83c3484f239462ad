#include "channel/spans.h"

#include "base/clock.h"
#include "job/regions/library.h"
#include "job/regions/tree.h"

#include <stdlib.h>

enum { MOST_OPEN = 1 << 16 };

struct span {
    uint64_t id; // 0 while it is free; else a multiple of MOST_OPEN, plus its index
    struct node *node;
    uint64_t start_ticks;
    struct span *next_free;
};

static struct {
    pthread_mutex_t lock;
    struct tree tree;
    struct node outside;
    struct span *all, *free;
    size_t used;
    uint64_t started;
} spans = {PTHREAD_MUTEX_INITIALIZER};

// The figures of what was open stay the parent's.
static void after_fork_in_child(void)
{
    pthread_mutex_init(&spans.lock, NULL);
    spans.tree = (struct tree){0};
    spans.free = NULL;
    spans.used = 0;
}

static struct span *take_span(void)
{
    if (!spans.all && (spans.all = calloc(MOST_OPEN, sizeof *spans.all)))
        pthread_atfork(NULL, NULL, after_fork_in_child);
    struct span *span = spans.free;
    if (span)
        spans.free = span->next_free;
    else if (spans.all && spans.used < MOST_OPEN)
        span = &spans.all[spans.used++];
    return span;
}

static uint64_t start(const struct name *name)
{
    if (!spans.tree.branches && !tree_open(&spans.tree))
        return 0;
    struct node *node = tree_node(&spans.tree, &spans.outside, name, MISTAKE_NONE, 0);
    struct span *span = node ? take_span() : NULL;
    if (!span) {
        node = tree_node(&spans.tree, &spans.outside, name, MISTAKE_TOO_DEEP, 0);
        if (node)
            node->first.totals[0]++;
        return 0;
    }
    *span = (struct span){++spans.started * MOST_OPEN + (uint64_t)(span - spans.all), node, library_ticks()};
    if (!node->first.totals[REGION_OPEN])
        node->first.totals[REGION_OPEN] = span->start_ticks;
    return span->id;
}

uint64_t sonde_span_start(const char *text)
{
    if (!library.is_on)
        return 0;
    SHIELD_CALLER;
    char room[NAME_MAX_BYTES + 1];
    struct name name = name_repair(text, text ? strlen(text) : 0, room);
    pthread_mutex_lock(&spans.lock);
    uint64_t id = start(&name);
    pthread_mutex_unlock(&spans.lock);
    return id;
}

void sonde_span_end(uint64_t id)
{
    uint64_t end_ticks = library_ticks();
    pthread_mutex_lock(&spans.lock);
    struct span *span = id % MOST_OPEN < spans.used ? &spans.all[id % MOST_OPEN] : NULL;
    if (id && span && span->id == id) {
        volatile uint64_t *totals = span->node->first.totals;
        if (totals[REGION_OPEN] == span->start_ticks)
            totals[REGION_OPEN] = 0;
        region_count_call(totals, since(span->start_ticks, end_ticks));
        *span = (struct span){.next_free = spans.free};
        spans.free = span;
    }
    pthread_mutex_unlock(&spans.lock);
}
