#include "job/regions/calls.h"

#include "base/clock.h"
#include "job/regions/core.h"
#include "job/regions/library.h"
#include "job/regions/meter.h"

#include <sonde.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))

static ALWAYS_INLINE void push(struct region_thread *thread, struct node *node)
{
    struct call *call = ++thread->top;
    call->node = node;
    call->cpu_number = cpu_number_now();
    thread->region = node->id;
    call->start_ticks = library_ticks();
    if (LIKELY(!node->open_calls++))
        node->first.totals[REGION_OPEN] = call->start_ticks;
}

static COLD struct account *account_elsewhere(struct region_thread *thread, struct node *node,
                                              uint32_t cpu_number)
{
    SHIELD_CALLER;
    return node->tree == &thread->tree ? node_account(node, cpu_number) : &node->first;
}

static ALWAYS_INLINE struct account *account_for(struct region_thread *thread, const struct call *call)
{
    uint32_t cpu_number = cpu_number_now() == call->cpu_number ? call->cpu_number : 0;
    for (struct account *account = &call->node->first; LIKELY(account); account = account->next)
        if (LIKELY(account->cpu_number == cpu_number))
            return account;
    return account_elsewhere(thread, call->node, cpu_number);
}

static ALWAYS_INLINE struct account *pop(struct region_thread *thread, uint64_t end_ticks)
{
    const struct call *call = thread->top--;
    uint64_t ticks = since(call->start_ticks, end_ticks);
    struct node *node = call->node, *outer = thread->top->node;
    struct account *account = account_for(thread, call);
    volatile uint64_t *totals = account->totals;
    thread->region = outer->id;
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

void call_end(struct region_thread *thread)
{
    uint64_t end_ticks = library_ticks();
    struct node *node = thread->top->node;
    bool is_counted = thread->meter && node->open_calls == 1 && node->tree == &thread->tree;
    if (is_counted)
        meter_end(thread, node);
    struct account *account = pop(thread, end_ticks);
    if (is_counted)
        meter_charge(thread, node, account);
}

static void begin_any(struct region_thread *thread, const struct node *parent, const char *text, size_t size)
{
    char room[NAME_MAX_BYTES + 1];
    struct name name = name_repair(text, size, room);
    if (name.text != text)
        thread_note(thread, name.text == room ? MISTAKE_LONG_NAME : MISTAKE_NO_NAME, &name);
    bool fits = !thread->uncounted_calls && thread_make_room(thread);
    struct node *node = fits ? tree_node(&thread->tree, parent, &name, MISTAKE_NONE, cpu_number_now()) : NULL;
    if (!node) {
        thread_note(thread, MISTAKE_TOO_DEEP, &name);
        thread->uncounted_calls++;
        return;
    }
    if (node->takes_any_name)
        thread_note(thread, MISTAKE_TOO_MANY, &node->name);
    if (library.wants_counters && !thread->meter)
        thread->meter = meter_open();
    if (thread->meter && !node->open_calls)
        meter_begin(thread, node);
    push(thread, node);
}

__attribute__((noinline)) void call_begin_under(const struct node *parent, const char *text, size_t size)
{
    SHIELD_CALLER;
    struct region_thread *thread = thread_acquire();
    if (thread)
        begin_any(thread, parent ? parent : thread->top->node, text, size);
}

static void end_through(struct region_thread *thread, const struct call *call)
{
    while (thread->top > call) {
        thread->cut = thread->top->node;
        call_end(thread);
        thread_note(thread, MISTAKE_CROSSED, &thread->cut->name);
    }
    call_end(thread);
}

static void end_any(struct region_thread *thread, const struct name *name)
{
    const struct call *call = thread->top;
    while (call > thread->calls && !thread->top->node->takes_any_name &&
           !name_equals(name, &call->node->name))
        call--;
    if (call == thread->calls) {
        if (!thread->cut || !name_equals(name, &thread->cut->name))
            thread_note(thread, MISTAKE_NOT_BEGUN, name);
        thread->cut = NULL;
        return;
    }
    end_through(thread, call);
}

static __attribute__((noinline)) void end_with_care(const char *text, size_t size)
{
    SHIELD_CALLER;
    char room[NAME_MAX_BYTES + 1];
    struct name name = name_repair(text, size, room);
    struct region_thread *thread = thread_acquire();
    if (thread && thread->uncounted_calls)
        thread->uncounted_calls--;
    else if (thread)
        end_any(thread, &name);
}

static ALWAYS_INLINE bool is_plain(const struct region_thread *thread)
{
    return thread && !thread->uncounted_calls && !library.wants_counters;
}

static ALWAYS_INLINE bool is_usual(const struct region_thread *thread, const char *text, size_t size)
{
    return is_plain(thread) && text && size - 1 < NAME_MAX_BYTES;
}

bool call_begin_known(struct region_thread *thread, struct node *node)
{
    if (UNLIKELY(!is_plain(thread) || thread->top == thread->last))
        return false;
    push(thread, node);
    return true;
}

static __attribute__((noinline)) void begin(const char *text, size_t size)
{
    struct region_thread *thread = this_thread;
    if (LIKELY(is_usual(thread, text, size) && thread->top < thread->last)) {
        struct name name = name_of(text, size);
        struct node *node = tree_branch(&thread->tree, thread->top->node, &name)->to;
        if (LIKELY(node)) {
            push(thread, node);
            return;
        }
    }
    call_begin_under(NULL, text, size);
}

static __attribute__((noinline)) void end(const char *text, size_t size)
{
    struct region_thread *thread = this_thread;
    if (LIKELY(is_usual(thread, text, size))) {
        struct name name = name_of(text, size);
        if (LIKELY(name_equals(&name, &thread->top->node->name))) {
            pop(thread, library_ticks());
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

static size_t depth_of(const struct region_thread *thread)
{
    return thread ? (size_t)(thread->top - thread->calls) + thread->uncounted_calls : 0;
}

size_t sonde_enter(const char *name, size_t size)
{
    if (!library.is_on)
        return 0;
    begin(name, size);
    return depth_of(this_thread);
}

size_t sonde_enter_numbered(const char *name, long number)
{
    if (!library.is_on)
        return 0;
    sonde_begin_numbered(name, number);
    return depth_of(this_thread);
}

// One that was ended with a region around it has been noted as crossed.
static __attribute__((noinline)) void leave_with_care(struct region_thread *thread, size_t depth)
{
    SHIELD_CALLER;
    while (thread->uncounted_calls && depth <= depth_of(thread))
        thread->uncounted_calls--;
    if (depth <= depth_of(thread))
        end_through(thread, thread->calls + depth);
}

void sonde_leave(size_t depth)
{
    struct region_thread *thread = depth ? this_thread : NULL;
    if (LIKELY(is_plain(thread) && thread->top == thread->calls + depth))
        pop(thread, library_ticks());
    else if (thread)
        leave_with_care(thread, depth);
}

void sonde_end_innermost(void)
{
    const struct region_thread *thread = this_thread;
    if (library.is_on)
        end(thread ? thread->top->node->name.text : NULL, thread ? thread->top->node->name.size : 0);
}
