#include "job/cuda/schedule.h"

#include "base/hash.h"
#include "job/cuda/pace.h"
#include "job/cuda/session.h"
#include "job/cuda/skipped.h"

enum {
    BUDGET_SHARE = 100,              // tracing gets one part in this of the time
    MOST_CREDIT_NS = 64 * NS_PER_MS, // which is also what a process starts with
    WINDOW_OPERATIONS = 1024,
    WINDOW_COST_NS = WINDOW_OPERATIONS * OPERATION_COST_NS,
    WINDOWS_PER_DOUBLING = 32, // of the job's age, at least
    ALWAYS_TRACED = 3,         // the first launches of a stratum
    SAVED_SPARES = 8,          // windows that can be added in a row, where samples are wanting
};

#define SPARE_PERIOD_NS NS_PER_S        // in which one more of those is earned
#define LEAST_PERIOD_NS (4 * NS_PER_S)  // between the other windows
#define MOST_DELAY_NS (100 * NS_PER_MS) // of one that is due
#define MOST_UNSEEN_NS (50 * NS_PER_MS) // of work in a launch
#define MOST_DOUBT 0.005                // the standard error of a stratum's time, as a share of the run's

static struct {
    uint32_t window;   // the present one, or the last
    int64_t to_sample; // operations that are left in it
    int64_t credit_ns; // that may be spent on windows
    uint64_t born_ns, credited_ns;
    uint64_t due_ns;       // of the next window; 0 if that is yet to be drawn
    uint64_t draw, passed; // launches since it was drawn, of which a random part delay it

    uint64_t spare_ns; // from when a window can be added
    struct pace pace;
    uint64_t stale_ns;   // when a window was last added for a change of pace
    bool follows_change; // the last window was, and at once
} plan = {.window = 1, .to_sample = WINDOW_OPERATIONS, .credit_ns = MOST_CREDIT_NS, .pace.usual = 1};

// Each period of the calendar has one moment, which all ranks agree on: a rank that is slowed holds up the
// rest.
static void draw_next_window(uint64_t now_ns)
{
    uint64_t period_ns = LEAST_PERIOD_NS, calendar_ns = clock_ns(CLOCK_REALTIME);
    while (2 * period_ns * WINDOWS_PER_DOUBLING <= since(plan.born_ns, now_ns))
        period_ns *= 2;
    for (uint64_t period = calendar_ns / period_ns; !plan.due_ns; period++) {
        plan.draw = hash_mix(hash_mix(0, period), period_ns);
        uint64_t moment_ns = period * period_ns + plan.draw % period_ns;
        plan.due_ns = moment_ns > calendar_ns ? now_ns + moment_ns - calendar_ns : 0;
    }
    plan.passed = 0;
}

// The first launch after a moment is most often one that follows a pause, so some more are let pass.
static bool is_due(uint64_t now_ns)
{
    if (now_ns < plan.due_ns) {
        plan.passed = MIN(plan.passed + 1, 8 * (uint64_t)WINDOW_OPERATIONS);
        return false;
    }
    if (plan.draw)
        plan.passed = (plan.draw >> 32) % (plan.passed / 8 + 1);
    plan.draw = 0;
    return plan.passed-- == 0 || now_ns > plan.due_ns + MOST_DELAY_NS;
}

// The launches since its last sample share one error. If all the run's stretches of that length had as much,
// the sum would have the root of their number times that.
static bool is_doubtful(const struct stratum *stratum, uint64_t now_ns)
{
    double launches = (double)(stratum->unsampled + 1);
    double stretch_ns = (double)since(stratum->sampled_ns, now_ns),
           age_ns = (double)since(plan.born_ns, now_ns);
    return launches * launches * stratum->variance > MOST_DOUBT * MOST_DOUBT * stretch_ns * age_ns;
}

// A step can be far longer than a window. The more samples such a stratum has had, the longer it can wait.
static bool is_missed(const struct stratum *stratum)
{
    return stratum->window != plan.window &&
           stratum->unsampled * stratum->time_ns > stratum->samples * MOST_UNSEEN_NS;
}

static bool take_spare_window(const struct stratum *stratum, uint64_t now_ns)
{
    if (now_ns < plan.spare_ns ||
        !(plan.pace.changed_ns || (stratum && (is_missed(stratum) || is_doubtful(stratum, now_ns)))))
        return false;
    plan.spare_ns = MAX(plan.spare_ns, since(SAVED_SPARES * SPARE_PERIOD_NS, now_ns)) + SPARE_PERIOD_NS;
    return true;
}

// While there is credit, each window follows the last at once. One that comes after a gap brings only its
// own.
static void consider_window(const struct stratum *stratum, uint64_t now_ns)
{
    if (plan.to_sample > 0 || (plan.due_ns && !is_due(now_ns) && !take_spare_window(stratum, now_ns)))
        return;
    int64_t earned_ns = (int64_t)since(plan.credited_ns, now_ns) / BUDGET_SHARE;
    plan.credit_ns = plan.due_ns ? WINDOW_COST_NS : MIN(plan.credit_ns + earned_ns, MOST_CREDIT_NS);
    plan.credited_ns = now_ns;
    plan.due_ns = 0;
    if (plan.credit_ns < WINDOW_COST_NS) {
        draw_next_window(now_ns);
        return;
    }
    plan.window++;
    plan.to_sample = WINDOW_OPERATIONS;
    plan.follows_change = plan.pace.changed_ns == now_ns;
    if (plan.pace.changed_ns) {
        plan.stale_ns = now_ns;
        plan.pace = (struct pace){0};
    }
}

bool schedule_has_window(const struct stratum *stratum, uint64_t now_ns, bool follows_wait)
{
    plan.born_ns = plan.born_ns ?: now_ns;
    pace_check(&plan.pace, now_ns, follows_wait);
    consider_window(stratum, now_ns);
    return plan.to_sample > 0;
}

void schedule_spend(int64_t operations)
{
    plan.to_sample -= operations;
    plan.credit_ns -= operations * OPERATION_COST_NS;
}

bool schedule_needs(const struct stratum *stratum, uint64_t now_ns)
{
    if (!stratum || stratum->samples < ALWAYS_TRACED || stratum->communicates || skipped_is_full())
        return true;
    if (!stratum->operations) // none is reported yet, or it gives no work
        return stratum->born_ns > session_settled_ns();
    // The kernel that changed the pace may lie outside the window.
    return stratum->time_ns >= MOST_UNSEEN_NS ||
           (stratum->sampled_ns < plan.stale_ns && now_ns < plan.stale_ns + SPARE_PERIOD_NS);
}

void schedule_count(struct launch *launch, bool is_traced)
{
    struct stratum *stratum = launch->stratum;
    if (is_traced)
        pace_restart(&plan.pace, launch->time_ns, false);
    if (!stratum)
        return;
    plan.pace.work_ns += stratum->time_ns;
    stratum->unsampled = is_traced ? 0 : stratum->unsampled + 1;
    if (!is_traced)
        return;
    launch->window = stratum->window = plan.window;
    launch->follows_change = plan.follows_change;
    stratum->sampled_ns = launch->time_ns;
    if (stratum->samples++ < ALWAYS_TRACED)
        stratum->born_ns = launch->time_ns;
}
