#include "hardware/counters/event.h"

#include "base/compiler.h"
#include "hardware/counters/devices.h"
#include "hardware/counters/libpfm.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    uint32_t type, config;
} generic_events[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES},
    {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS},
};

// Both are in the order of the kernel's numbers. An access's index is its operation times 2, plus its result.
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
static const char *const accesses[] = {"loads",        "load-misses", "stores",
                                       "store-misses", "prefetches",  "prefetch-misses"};

enum { GENERIC_COUNT = COUNT_OF(generic_events) + COUNT_OF(caches) * COUNT_OF(accesses), NAME_BYTES = 256 };

static struct event generic_event(size_t index, char name[NAME_BYTES])
{
    if (index < COUNT_OF(generic_events)) {
        (void)snprintf(name, NAME_BYTES, "%s", generic_events[index].name);
        return (struct event){generic_events[index].type, .config = {generic_events[index].config}};
    }
    index -= COUNT_OF(generic_events);
    size_t cache = index / COUNT_OF(accesses), access = index % COUNT_OF(accesses);
    (void)snprintf(name, NAME_BYTES, "%s-%s", caches[cache], accesses[access]);
    return (struct event){PERF_TYPE_HW_CACHE, .config = {cache | access / 2 << 8 | access % 2 << 16}};
}

void event_each_generic_name(name_visitor *visit, void *context)
{
    char name[NAME_BYTES];
    for (size_t i = 0; i < GENERIC_COUNT; i++) {
        generic_event(i, name);
        visit(context, name);
    }
}

static bool encode_as_perf(const char *name, struct event *event)
{
    char known[NAME_BYTES];
    for (size_t i = 0; i < GENERIC_COUNT; i++) {
        *event = generic_event(i, known);
        if (strcmp(name, known) == 0)
            return true;
    }
    size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    if (!digits || digits > 16 || name[1 + digits])
        return device_encode(name, event);
    *event = (struct event){PERF_TYPE_RAW, .config = {strtoull(name + 1, NULL, 16)}};
    return true;
}

enum counter_problem event_encode(const char *name, struct event *event)
{
    // libpfm4 would take a comma for the end of the name.
    char bare[NAME_BYTES];
    if (snprintf(bare, sizeof bare, "%s", name) >= NAME_BYTES || (strchr(name, ',') && !strchr(name, '/')))
        return PROBLEM_NO_ENCODING;
    bool wants_user = false, wants_kernel = false;
    for (char *colon; (colon = strrchr(bare, ':')) && colon[1] && !colon[1 + strspn(colon + 1, "uk")];) {
        wants_user |= strchr(colon, 'u') != NULL;
        wants_kernel |= strchr(colon, 'k') != NULL;
        *colon = 0;
    }
    // Ordinary users may count only user mode, so that is what a CPU's event means for all.
    bool is_perfs = encode_as_perf(bare, event), has_modes = wants_user || wants_kernel;
    enum counter_problem problem = is_perfs ? PROBLEM_NONE : libpfm_encode(bare, event);
    event->counts_user = has_modes ? wants_user : is_perfs || event->counts_user;
    event->counts_kernel |= has_modes ? wants_kernel : event->type == PERF_TYPE_SOFTWARE;
    return problem;
}
