#include "job/agent/thread_states.h"

#include "job/agent/agent.h"
#include "job/agent/memory_limits.h"

// A state with a guard of its own takes two of the process's mappings, of which vm.max_map_count allows
// 65,530 by default. So later states come in batches, each an eighth of all that there are.
enum { MOST_GUARDED_STATES = 256, BATCHES_PER_TOTAL = 8 };

enum {
    ALIGNMENT_BITS = 12,
    ALIGNMENT = 1 << ALIGNMENT_BITS,
    STACK_BYTES = (SIGNAL_STACK_BYTES + ALIGNMENT - 1) & -ALIGNMENT,
    STATE_BYTES = STACK_BYTES + ((sizeof(struct thread) + ALIGNMENT - 1) & -ALIGNMENT),
    ADDRESS_BITS = 56 - ALIGNMENT_BITS,
};

// The head of the list of free states is the first one's address, with a count of changes above it. So an
// exchange fails if another thread has taken that state and put it back meanwhile.
static _Atomic uint64_t free_head, state_count;

static struct thread *first_of(uint64_t head)
{
    return (struct thread *)(head % (1ULL << ADDRESS_BITS) << ALIGNMENT_BITS);
}

static uint64_t head_after(uint64_t head, struct thread *first)
{
    return ((head >> ADDRESS_BITS) + 1) << ADDRESS_BITS | (uint64_t)first >> ALIGNMENT_BITS;
}

void thread_states_release(struct thread *thread)
{
    uint64_t head = free_head;
    do
        thread->next_free = first_of(head);
    while (!atomic_compare_exchange_weak(&free_head, &head, head_after(head, thread)));
}

// The main thread is sampled under any limit.
static uint64_t next_batch_count(void)
{
    uint64_t count = state_count, most = count ? limits_memory_share() / (GUARD_BYTES + STATE_BYTES) : 1;
    return count >= most ? 0 : MIN(count < MOST_GUARDED_STATES ? 1 : count / BATCHES_PER_TOTAL, most - count);
}

static struct thread *map_batch(void)
{
    uint64_t count = next_batch_count();
    long memory = count ? limits_map(count * STATE_BYTES) : 0;
    if (memory <= 0) {
        channel_note(&agent.channel, NOTE_NO_THREAD_MEMORY, (int)-memory);
        return NULL;
    }
    state_count += count;
    char *first = (char *)memory + STACK_BYTES;
    for (uint64_t i = 1; i < count; i++)
        thread_states_release((struct thread *)(first + i * STATE_BYTES));
    return (struct thread *)first;
}

// Mapping and touching a new state would be most of what a short thread costs us.
struct thread *thread_states_acquire(void)
{
    for (uint64_t head = free_head; first_of(head);)
        if (atomic_compare_exchange_weak(&free_head, &head, head_after(head, first_of(head)->next_free)))
            return first_of(head);
    return map_batch();
}

uint64_t thread_states_count(void)
{
    return state_count;
}
