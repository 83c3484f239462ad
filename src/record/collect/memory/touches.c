#include "record/collect/memory/touches.h"

#include "record/collect/naming/stacks.h"

enum { MOST_TOUCHES = 8192 };

void touches_free(struct touches *touches)
{
    vec_free(&touches->recent);
    vec_free(&touches->layers);
}

static int by_stack(const void *left, const void *right)
{
    return COMPARE(((const struct touch *)left)->stack, ((const struct touch *)right)->stack);
}

// Joins the touches of one stack among the first `count`. If that is not enough, it joins neighbours.
static size_t join(struct touch *touches, size_t count, size_t total)
{
    vec_sort(touches, count, sizeof *touches, by_stack);
    size_t stacks = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        stacks += !i || touches[i].stack != touches[i - 1].stack;
    for (size_t i = 0; i < total; i++) {
        bool joins = kept && i < count &&
                     (touches[i].stack == touches[kept - 1].stack || (stacks > MOST_TOUCHES / 4 && i % 2));
        if (joins && touches[i].amount > touches[kept - 1].amount)
            touches[kept - 1].stack = touches[i].stack;
        if (joins) {
            touches[kept - 1].amount += touches[i].amount;
            touches[kept - 1].gained_bytes += touches[i].gained_bytes;
        } else {
            touches[kept++] = touches[i];
        }
    }
    return kept;
}

void touches_add(struct touches *touches, struct touch touch)
{
    touches->are_counted = true;
    if (touches->recent.count >= MOST_TOUCHES)
        touches->recent.count = join(touches->recent.items, MOST_TOUCHES / 2, touches->recent.count);
    VEC_PUSH(&touches->recent, touch);
}

void touches_place_workers(struct touches *touches, uint32_t stack)
{
    touches->script_stack = stack ?: touches->script_stack;
    VEC_EACH (touch, &touches->recent) {
        if (touch->is_for_script && touches->script_stack)
            touch->stack = touches->script_stack;
        touch->is_for_script = false;
    }
}

// A stack is defined after its parent, so the deeper of two that lie on one path has the higher id.
static uint32_t common_stack(struct binaries *binaries, uint32_t a, uint32_t b)
{
    a = stacks_row(binaries, a);
    b = stacks_row(binaries, b);
    while (a != b) {
        uint32_t *higher = a > b ? &a : &b;
        *higher = profile_stack(binaries->profile, *higher)->parent;
    }
    return a;
}

void touches_discount(struct touches *touches, struct binaries *binaries, uint32_t stack, double bytes)
{
    static const double least_kept = 0.01; // so that there is someone to charge
    uint32_t nearest = 0;
    double gained_bytes = 0;
    VEC_EACH (touch, &touches->recent) {
        uint32_t common = touch->gained_bytes > 0 ? common_stack(binaries, touch->stack, stack) : 0;
        gained_bytes = (common > nearest ? 0 : gained_bytes) + (common >= nearest ? touch->gained_bytes : 0);
        nearest = MAX(nearest, common);
    }
    double kept = gained_bytes > 0 ? MAX(1 - bytes / gained_bytes, least_kept) : 1;
    VEC_EACH (touch, &touches->recent)
        if (common_stack(binaries, touch->stack, stack) >= nearest) {
            touch->amount *= kept;
            touch->gained_bytes *= kept;
        }
}

static void rise(struct touches *touches, double bytes)
{
    double faults = 0, gained_bytes = 0;
    touches->recent.count = join(touches->recent.items, touches->recent.count, touches->recent.count);
    VEC_EACH (touch, &touches->recent) {
        faults += touch->amount;
        gained_bytes += touch->gained_bytes;
    }
    VEC_EACH (touch, &touches->recent) {
        double share = gained_bytes > bytes / 2 ? touch->gained_bytes / gained_bytes : touch->amount / faults;
        VEC_PUSH(&touches->layers, (struct touch){touch->stack, .amount = bytes * share});
    }
    if (!touches->recent.count)
        VEC_PUSH(&touches->layers, (struct touch){.amount = bytes});
    if (touches->layers.count >= MOST_TOUCHES)
        touches->layers.count = join(touches->layers.items, touches->layers.count / 2, touches->layers.count);
}

static void fall(struct touches *touches, double bytes)
{
    while (touches->layers.count && bytes > 0) {
        struct touch *last = &touches->layers.items[touches->layers.count - 1];
        double taken = MIN(last->amount, bytes);
        last->amount -= taken;
        bytes -= taken;
        touches->layers.count -= last->amount <= 0;
    }
}

void touches_settle(struct touches *touches, double bytes, struct snapshot *snapshot)
{
    bytes = MAX(bytes, 0);
    if (bytes > touches->bytes)
        rise(touches, bytes - touches->bytes);
    else
        fall(touches, touches->bytes - bytes);
    touches->bytes = bytes;
    touches->recent.count = 0;
    VEC_EACH (layer, &touches->layers)
        snapshot_add(snapshot,
                     (struct holder){layer->stack ? HOLDING_FIRST_TOUCH : HOLDING_UNEXPLAINED, layer->stack},
                     layer->amount, 0);
}
