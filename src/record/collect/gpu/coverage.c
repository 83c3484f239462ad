#include "record/collect/gpu/coverage.h"

#include "base/clock.h"
#include "base/compiler.h"

#include <string.h>

#define NEVER_TOLD UINT64_MAX

static uint64_t settled_ns(const struct coverage *coverage)
{
    return coverage->settled.count ? coverage->settled.items[coverage->settled.count - 1].end_ns : 0;
}

static uint64_t overlap_ns(const struct stretch *stretch, struct interval interval)
{
    return since(MAX(stretch->start_ns, interval.start_ns), MIN(stretch->end_ns, interval.end_ns));
}

static void add_late(struct coverage *coverage, struct interval interval)
{
    for (size_t i = coverage->settled.count;
         i-- > 0 && coverage->settled.items[i].end_ns > interval.start_ns;) {
        struct stretch *stretch = &coverage->settled.items[i];
        if (!i)
            stretch->start_ns = MIN(stretch->start_ns, interval.start_ns);
        stretch->covered_ns =
            MIN(stretch->covered_ns + overlap_ns(stretch, interval), stretch->end_ns - stretch->start_ns);
        coverage->first_untold = MIN(coverage->first_untold, i);
    }
}

void coverage_add(struct coverage *coverage, struct interval interval)
{
    if (interval.end_ns <= interval.start_ns)
        return;
    coverage->first_ns = coverage->last_ns ? MIN(coverage->first_ns, interval.start_ns) : interval.start_ns;
    coverage->last_ns = MAX(coverage->last_ns, interval.end_ns);
    if (interval.start_ns < settled_ns(coverage)) {
        add_late(coverage, interval);
        interval.start_ns = settled_ns(coverage);
        if (interval.end_ns <= interval.start_ns)
            return;
    }
    struct interval *last = coverage->open.count ? &coverage->open.items[coverage->open.count - 1] : NULL;
    if (last && interval.start_ns >= last->start_ns && interval.start_ns <= last->end_ns) {
        last->end_ns = MAX(last->end_ns, interval.end_ns);
        return;
    }
    coverage->is_untidy |= last && interval.start_ns < last->start_ns;
    VEC_PUSH(&coverage->open, interval);
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct interval *)left)->start_ns, ((const struct interval *)right)->start_ns);
}

static void tidy(struct coverage *coverage)
{
    if (!coverage->is_untidy)
        return;
    VEC_SORT(&coverage->open, by_start);
    struct interval *kept = coverage->open.items;
    VEC_EACH (interval, &coverage->open) {
        if (interval->start_ns > kept->end_ns)
            *++kept = *interval;
        kept->end_ns = MAX(kept->end_ns, interval->end_ns);
    }
    coverage->open.count = (size_t)(kept + 1 - coverage->open.items);
    coverage->is_untidy = false;
}

// The index of the first interval that ends after this.
static size_t first_after(const struct coverage *coverage, uint64_t time_ns)
{
    size_t low = 0, high = coverage->open.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (coverage->open.items[middle].end_ns > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool coverage_holds(struct coverage *coverage, uint64_t time_ns)
{
    tidy(coverage);
    size_t index = first_after(coverage, time_ns);
    return index < coverage->open.count && coverage->open.items[index].start_ns <= time_ns;
}

void coverage_settle(struct coverage *coverage, uint64_t until_ns, uint64_t width_ns)
{
    uint64_t start_ns = coverage->settled.count ? settled_ns(coverage) : coverage->first_ns;
    until_ns = MIN(until_ns, coverage->last_ns);
    if (start_ns >= until_ns)
        return;
    tidy(coverage);
    while (start_ns < until_ns) {
        struct stretch stretch = {start_ns, MIN(start_ns + width_ns, until_ns), 0, NEVER_TOLD};
        for (size_t i = first_after(coverage, start_ns);
             i < coverage->open.count && coverage->open.items[i].start_ns < stretch.end_ns; i++)
            stretch.covered_ns += overlap_ns(&stretch, coverage->open.items[i]);
        VEC_PUSH(&coverage->settled, stretch);
        start_ns = stretch.end_ns;
    }
    size_t gone = first_after(coverage, until_ns);
    coverage->open.count -= gone;
    memmove(coverage->open.items, coverage->open.items + gone,
            coverage->open.count * sizeof(struct interval));
}

bool coverage_next_news(struct coverage *coverage, struct stretch *news)
{
    while (coverage->first_untold < coverage->settled.count) {
        struct stretch *stretch = &coverage->settled.items[coverage->first_untold++];
        if (stretch->told_ns == stretch->covered_ns)
            continue;
        *news = *stretch;
        news->covered_ns -= stretch->told_ns == NEVER_TOLD ? 0 : stretch->told_ns;
        stretch->told_ns = stretch->covered_ns;
        return true;
    }
    return false;
}

void coverage_free(struct coverage *coverage)
{
    vec_free(&coverage->open);
    vec_free(&coverage->settled);
}
