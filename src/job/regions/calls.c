#include "job/regions/calls.h"

#include "base/clock.h"
#include "job/regions/core.h"
#include "job/regions/library.h"
#include "job/regions/meter.h"

#include <sonde.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))

static ALWAYS_INLINE void push(struct lane *lane, struct node *node)
{
    struct call *call = ++lane->top;
    call->node = node;
    call->cpu_number = cpu_number_now();
    lane->region = node->id;
    call->start_ticks = ticks_now();
    if (LIKELY(!node->open_calls++))
        node->first.totals[REGION_OPEN] = call->start_ticks;
}

static COLD struct account *account_elsewhere(struct lane *lane, struct node *node, uint32_t cpu_number)
{
    SHIELD_CALLER;
    return node->tree == &lane->tree ? node_account(node, cpu_number) : &node->first;
}

static ALWAYS_INLINE struct account *account_for(struct lane *lane, const struct call *call)
{
    uint32_t cpu_number = cpu_number_now() == call->cpu_number ? call->cpu_number : 0;
    for (struct account *account = &call->node->first; LIKELY(account); account = account->next)
        if (LIKELY(account->cpu_number == cpu_number))
            return account;
    return account_elsewhere(lane, call->node, cpu_number);
}

static ALWAYS_INLINE struct account *pop(struct lane *lane, uint64_t end_ticks)
{
    const struct call *call = lane->top--;
    uint64_t ticks = since(call->start_ticks, end_ticks);
    struct node *node = call->node, *outer = lane->top->node;
    struct account *account = account_for(lane, call);
    volatile uint64_t *totals = account->totals;
    lane->region = outer->id;
    outer->first.totals[REGION_INNER_TIME] += ticks;
    if (UNLIKELY(--node->open_calls)) {
        totals[REGION_RECURSIVE_CALLS]++;
        totals[REGION_RECURSIVE_TIME] += ticks;
        return account;
    }
    node->first.totals[REGION_OPEN] = 0;
    region_count_call(totals, ticks);
    return account;
}

void call_end(struct lane *lane)
{
    uint64_t end_ticks = ticks_now();
    struct node *node = lane->top->node;
    bool is_counted = lane->meter && node->open_calls == 1 && node->tree == &lane->tree;
    if (is_counted)
        meter_end(lane, node);
    struct account *account = pop(lane, end_ticks);
    if (is_counted)
        meter_charge(lane, node, account);
}

static void begin_any(struct lane *lane, const struct node *parent, const char *text, size_t size)
{
    char room[NAME_MAX_BYTES + 1];
    struct name name = name_repair(text, size, room);
    if (name.text != text)
        lane_note(lane, name.text == room ? MISTAKE_LONG_NAME : MISTAKE_NO_NAME, &name);
    bool fits = !lane->uncounted_calls && lane_make_room(lane);
    struct node *node = fits ? tree_node(&lane->tree, parent, &name, MISTAKE_NONE, cpu_number_now()) : NULL;
    if (!node) {
        lane_note(lane, MISTAKE_TOO_DEEP, &name);
        lane->uncounted_calls++;
        return;
    }
    if (node->takes_any_name)
        lane_note(lane, MISTAKE_TOO_MANY, &node->name);
    if (library.wants_counters && !lane->meter)
        lane->meter = meter_open();
    if (lane->meter && !node->open_calls)
        meter_begin(lane, node);
    push(lane, node);
}

__attribute__((noinline)) void call_begin_under(const struct node *parent, const char *text, size_t size)
{
    SHIELD_CALLER;
    struct lane *lane = lane_acquire();
    if (lane)
        begin_any(lane, parent ? parent : lane->top->node, text, size);
}

static void end_through(struct lane *lane, const struct call *call)
{
    while (lane->top > call) {
        lane->cut = lane->top->node;
        call_end(lane);
        lane_note(lane, MISTAKE_CROSSED, &lane->cut->name);
    }
    call_end(lane);
}

static void end_any(struct lane *lane, const struct name *name)
{
    const struct call *call = lane->top;
    while (call > lane->calls && !lane->top->node->takes_any_name && !name_equals(name, &call->node->name))
        call--;
    if (call == lane->calls) {
        if (!lane->cut || !name_equals(name, &lane->cut->name))
            lane_note(lane, MISTAKE_NOT_BEGUN, name);
        lane->cut = NULL;
        return;
    }
    end_through(lane, call);
}

static __attribute__((noinline)) void end_with_care(const char *text, size_t size)
{
    SHIELD_CALLER;
    char room[NAME_MAX_BYTES + 1];
    struct name name = name_repair(text, size, room);
    struct lane *lane = lane_acquire();
    if (lane && lane->uncounted_calls)
        lane->uncounted_calls--;
    else if (lane)
        end_any(lane, &name);
}

static ALWAYS_INLINE bool is_plain(const struct lane *lane)
{
    return lane && !lane->uncounted_calls && !library.wants_counters;
}

static ALWAYS_INLINE bool is_usual(const struct lane *lane, const char *text, size_t size)
{
    return is_plain(lane) && text && size - 1 < NAME_MAX_BYTES;
}

bool call_begin_known(struct lane *lane, struct node *node)
{
    if (UNLIKELY(!is_plain(lane) || lane->top == lane->last))
        return false;
    push(lane, node);
    return true;
}

static __attribute__((noinline)) void begin(const char *text, size_t size)
{
    struct lane *lane = this_lane;
    if (LIKELY(is_usual(lane, text, size) && lane->top < lane->last)) {
        struct name name = name_of(text, size);
        struct node *node = tree_branch(&lane->tree, lane->top->node, &name)->to;
        if (LIKELY(node)) {
            push(lane, node);
            return;
        }
    }
    call_begin_under(NULL, text, size);
}

static __attribute__((noinline)) void end(const char *text, size_t size)
{
    struct lane *lane = this_lane;
    if (LIKELY(is_usual(lane, text, size))) {
        struct name name = name_of(text, size);
        if (LIKELY(name_equals(&name, &lane->top->node->name))) {
            pop(lane, ticks_now());
            return;
        }
    }
    end_with_care(text, size);
}

void sonde_begin(const char *name)
{
    if (library.is_on)
        begin(name, name ? strlen(name) : 0);
}

void sonde_end(const char *name)
{
    if (library.is_on)
        end(name, name ? strlen(name) : 0);
}

// Fortran's calls have taken two jumps to get here, so an idle one returns without a third.
void sonde_begin_padded(const char *name, size_t size)
{
    if (UNLIKELY(library.is_on))
        begin(name, name_unpadded_size(name, size));
}

void sonde_end_padded(const char *name, size_t size)
{
    if (UNLIKELY(library.is_on))
        end(name, name_unpadded_size(name, size));
}

static size_t depth_of(const struct lane *lane)
{
    return lane ? (size_t)(lane->top - lane->calls) + lane->uncounted_calls : 0;
}

size_t sonde_enter(const char *name, size_t size)
{
    if (!library.is_on)
        return 0;
    begin(name, size);
    return depth_of(this_lane);
}

size_t sonde_enter_numbered(const char *name, long number)
{
    if (!library.is_on)
        return 0;
    sonde_begin_numbered(name, number);
    return depth_of(this_lane);
}

// One that was ended with a region around it has been noted as crossed.
static __attribute__((noinline)) void leave_with_care(struct lane *lane, size_t depth)
{
    SHIELD_CALLER;
    while (lane->uncounted_calls && depth <= depth_of(lane))
        lane->uncounted_calls--;
    if (depth <= depth_of(lane))
        end_through(lane, lane->calls + depth);
}

void sonde_leave(size_t depth)
{
    struct lane *lane = depth ? this_lane : NULL;
    if (LIKELY(is_plain(lane) && lane->top == lane->calls + depth))
        pop(lane, ticks_now());
    else if (lane)
        leave_with_care(lane, depth);
}

void sonde_end_innermost(void)
{
    const struct lane *lane = this_lane;
    if (library.is_on)
        end(lane ? lane->top->node->name.text : NULL, lane ? lane->top->node->name.size : 0);
}
