#include "record/attach/look.h"

#include "core/alloc.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/outside/outside.h"
#include "record/collect/outside/running.h"
#include "record/collect/tasks/schedule.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// A running thread gives a sample at once, unless it has no core or stays in the kernel.
#define PERIOD_NS (200 * NS_PER_US)
#define PATIENCE_NS NS_PER_S

enum { PEEK_ATTEMPTS = 8 };

struct scratch {
    struct blocked blocked;
    struct tap_record record;
    struct trace trace;
};

static void finish(struct look *look, const struct trace *trace)
{
    for (uint32_t i = 0; trace && i < trace->count; i++)
        VEC_PUSH(&look->frames, trace->frames[i]);
    look->is_done = true;
}

static bool has_not_run(const struct look *look)
{
    struct schedule now;
    return schedule_read(look->thread, &now) && now.turns == look->turns;
}

// One that has been woken may still be waiting for a core.
bool look_still_holds(const struct look *look)
{
    struct proc_stat stat;
    return proc_read_stat(NULL, look->thread->process->pid, look->thread->tid, &stat) && stat.state != 'R' &&
           has_not_run(look);
}

static bool try_blocked(struct look *look, struct blocked *blocked)
{
    struct schedule before;
    if (!schedule_read(look->thread, &before))
        return look->is_done = look->thread->has_vanished = true;
    look->turns = before.turns;
    if (!blocked_look(look->thread, blocked) || !has_not_run(look))
        return false;
    look->state = blocked->state;
    look->call = blocked->call[0];
    memcpy(look->arguments, blocked->call + 1, sizeof look->arguments);
    finish(look, &blocked->trace);
    return true;
}

static void give_up(struct look *look, struct trace *trace)
{
    bool has_frames = false;
    for (int attempt = 0; attempt < PEEK_ATTEMPTS && !has_frames; attempt++)
        has_frames = running_peek(look->thread, trace);
    finish(look, has_frames ? trace : NULL);
}

static void try_running(struct look *look, struct tap *tap, struct scratch *scratch)
{
    int rc = tap->page ? 0 : tap_open(tap, look->thread->tid, PERIOD_NS, TAP_SMALL_RING_BYTES);
    if (rc < 0 && !tap_lacks_room(rc) && rc != -ESRCH) {
        look->tap_error = -rc;
        give_up(look, &scratch->trace);
    }
    for (; !look->is_done && tap_peek(tap, &scratch->record); tap_drop(tap, &scratch->record))
        if (scratch->record.news == TAP_SAMPLE &&
            running_walk(look->thread, &scratch->record, &scratch->trace))
            finish(look, &scratch->trace);
}

static look_list list_threads(struct collector *collector)
{
    look_list looks = {0};
    VEC_EACH (job, &collector->jobs) {
        VEC_EACH (process, &(*job)->processes) {
            outside_prepare(*process);
            VEC_EACH (thread, &(*process)->threads)
                if ((*thread)->tid != (*process)->pid || (*process)->stat.state != 'Z')
                    VEC_PUSH(&looks, ((struct look){*thread, .call = NO_CALL}));
        }
    }
    return looks;
}

look_list looks_take(struct collector *collector)
{
    look_list looks = list_threads(collector);
    AUTO(alloc_free) struct scratch *scratch = alloc_zeroed(1, sizeof *scratch);
    AUTO(alloc_free) struct tap *taps = alloc_zeroed(looks.count, sizeof *taps);
    uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    for (size_t left = looks.count; left;) {
        bool is_last_try = clock_ns(CLOCK_MONOTONIC) > deadline_ns;
        VEC_EACH (look, &looks) {
            struct tap *tap = &taps[look - looks.items];
            if (look->is_done)
                continue;
            if (!try_blocked(look, &scratch->blocked))
                try_running(look, tap, scratch);
            if (!look->is_done && is_last_try)
                give_up(look, &scratch->trace);
            if (look->is_done)
                tap_close(tap);
            left -= look->is_done;
        }
        if (left)
            usleep(PERIOD_NS / NS_PER_US);
    }
    size_t kept = 0;
    VEC_EACH (look, &looks)
        if (!look->thread->has_vanished)
            looks.items[kept++] = *look;
    looks.count = kept;
    return looks;
}

void looks_free(look_list *looks)
{
    VEC_EACH (look, looks)
        vec_free(&look->frames);
    vec_free(looks);
}
