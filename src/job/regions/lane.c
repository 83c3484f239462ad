#include "job/regions/lane.h"

#include "job/regions/calls.h"
#include "job/regions/counting.h"
#include "job/regions/library.h"
#include "job/regions/meter.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    FIRST_CALLS = 16,
    MOST_CALLS = 1 << 16,
    MOST_LANES = 1024, // after so many, a new thread goes on with the figures of one that has ended
};

__thread struct lane *this_lane __attribute__((tls_model("initial-exec")));

static struct {
    pthread_mutex_t lock;
    pthread_key_t exit_hook;
    struct lane *_Atomic first;
    struct lane *ended;
    struct lane *forebears; // from before a fork, kept where a leak checker finds them
    size_t count;
} lanes = {PTHREAD_MUTEX_INITIALIZER};

// A node whose figures are reported nowhere.
static struct node *new_outside(void)
{
    struct node *node = calloc(1, sizeof *node + sizeof(uint64_t[REGION_COUNTERS]));
    if (node)
        node->first.totals = (uint64_t *)(node + 1);
    return node;
}

static struct lane *new_lane(void)
{
    struct lane *lane = calloc(1, sizeof *lane);
    struct call *calls = calloc(FIRST_CALLS, sizeof *calls);
    struct node *outside = new_outside();
    if (!lane || !calls || !outside || !tree_open(&lane->tree)) {
        free(lane);
        free(calls);
        free(outside);
        return NULL;
    }
    lane->calls = lane->top = calls;
    lane->last = calls + FIRST_CALLS - 1;
    lane->outside = calls->node = outside;
    lane->next = lanes.first;
    lanes.first = lane;
    lanes.count++;
    return lane;
}

struct lane *lane_acquire(void)
{
    if (this_lane)
        return this_lane;
    pthread_mutex_lock(&lanes.lock);
    struct lane *lane = lanes.count >= MOST_LANES ? lanes.ended : NULL;
    if (lane)
        lanes.ended = lane->next_ended;
    else
        lane = new_lane();
    pthread_mutex_unlock(&lanes.lock);
    if (!lane)
        return NULL;
    pthread_setspecific(lanes.exit_hook, lane);
    if (probe_agent)
        probe_agent->follow_region(&lane->region);
    return this_lane = lane;
}

const struct lane *lanes_first(void)
{
    return lanes.first;
}

bool lane_make_room(struct lane *lane)
{
    if (lane->top < lane->last)
        return true;
    size_t count = (size_t)(lane->last - lane->calls) + 1;
    struct call *calls = count < MOST_CALLS ? realloc(lane->calls, 2 * count * sizeof *calls) : NULL;
    if (!calls)
        return false;
    lane->calls = calls;
    lane->top = calls + count - 1;
    lane->last = calls + 2 * count - 1;
    return true;
}

void lane_note(struct lane *lane, enum region_mistake mistake, const struct name *name)
{
    struct node *node = tree_node(&lane->tree, lane->outside, name, mistake, 0);
    if (node)
        node->first.totals[0]++;
}

void lane_end_all(struct lane *lane)
{
    lane->uncounted_calls = 0;
    while (lane->top > lane->calls) {
        const struct node *node = lane->top->node;
        call_end(lane);
        if (node->tree == &lane->tree && !node->open_calls)
            lane_note(lane, MISTAKE_NOT_ENDED, &node->name);
    }
}

static void end_thread(void *state)
{
    SHIELD_CALLER;
    struct lane *lane = state;
    lane_end_all(lane);
    struct meter *meter = lane->meter;
    lane->meter = NULL;
    meter_close(meter);
    this_lane = NULL;
    pthread_mutex_lock(&lanes.lock);
    lane->next_ended = lanes.ended;
    lanes.ended = lane;
    pthread_mutex_unlock(&lanes.lock);
}

// The child starts afresh inside the regions that were open. Their figures stay the parent's.
static void after_fork_in_child(void)
{
    SHIELD_CALLER;
    const struct lane *before = this_lane;
    for (struct lane *lane = lanes.first, *next; lane; lane = next) {
        meter_abandon(lane->meter);
        next = lane->next;
        lane->next = lanes.forebears;
        lanes.forebears = lane;
    }
    counting_after_fork();
    pthread_mutex_init(&lanes.lock, NULL);
    lanes.first = lanes.ended = this_lane = NULL;
    lanes.count = 0;
    pthread_setspecific(lanes.exit_hook, NULL);
    struct lane *lane = before && before->top > before->calls ? lane_acquire() : NULL;
    if (!lane)
        return;
    for (const struct call *call = before->calls + 1; call <= before->top && lane_make_room(lane); call++) {
        for (struct account *account = &call->node->first; probe_agent && account; account = account->next)
            account->totals = lane->outside->first.totals;
        *++lane->top = *call;
    }
    lane->region = before->region;
    lane->uncounted_calls = before->uncounted_calls;
}

bool lanes_start(void)
{
    return pthread_key_create(&lanes.exit_hook, end_thread) == 0 &&
           pthread_atfork(NULL, NULL, after_fork_in_child) == 0;
}
