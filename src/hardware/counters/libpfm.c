#include "hardware/counters/libpfm.h"

#include <dlfcn.h>
#include <linux/perf_event.h>

// What we use of version 4 of its interface. Each structure states its size, so later versions accept it.
enum { OS_PERF_EVENT = 1, USER_MODE = 8, PMU_OF_CORE = 1, PMU_IS_PRESENT = 1, MOST_PMUS = 2048 };

struct encoding {
    struct perf_event_attr *attributes;
    char **full_name;
    size_t size;
    int unused[4];
};

struct pmu_info {
    const char *name, *description;
    size_t size;
    int pmu, type, event_count, first_event, unused[3];
    unsigned flags;
};

struct event_info {
    const char *name, *description, *equivalent;
    size_t size;
    uint64_t unused[4];
};

static struct {
    bool was_tried, is_loaded;
    int (*encode)(const char *name, int modes, int os, struct encoding *encoding);
    int (*describe_pmu)(int pmu, struct pmu_info *info);
    int (*describe_event)(int event, int os, struct event_info *info);
    int (*next_event)(int event);
} libpfm;

static bool load(void)
{
    if (libpfm.was_tried)
        return libpfm.is_loaded;
    libpfm.was_tried = true;
    void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    int (*initialize)(void) = dlsym(library, "pfm_initialize");
    libpfm.encode = dlsym(library, "pfm_get_os_event_encoding");
    libpfm.describe_pmu = dlsym(library, "pfm_get_pmu_info");
    libpfm.describe_event = dlsym(library, "pfm_get_event_info");
    libpfm.next_event = dlsym(library, "pfm_get_event_next");
    libpfm.is_loaded = initialize && libpfm.encode && libpfm.describe_pmu && libpfm.describe_event &&
                       libpfm.next_event && initialize() == 0;
    return libpfm.is_loaded;
}

enum counter_problem libpfm_encode(const char *name, struct event *event)
{
    if (!load())
        return PROBLEM_NO_LIBPFM;
    // The library's idea of this structure may be newer, and so larger, than ours.
    struct {
        struct perf_event_attr attributes;
        char room[256];
    } out = {0};
    struct encoding encoding = {&out.attributes, .size = sizeof encoding};
    if (libpfm.encode(name, USER_MODE, OS_PERF_EVENT, &encoding) != 0)
        return PROBLEM_NO_ENCODING;
    *event =
        (struct event){out.attributes.type, !out.attributes.exclude_user, !out.attributes.exclude_kernel,
                       .config = {out.attributes.config, out.attributes.config1, out.attributes.config2}};
    return PROBLEM_NONE;
}

static bool is_this_cpu(int pmu, struct pmu_info *info)
{
    *info = (struct pmu_info){.size = sizeof *info};
    return libpfm.describe_pmu(pmu, info) == 0 && info->type == PMU_OF_CORE && info->flags & PMU_IS_PRESENT;
}

void libpfm_each_name(name_visitor *visit, void *context)
{
    struct pmu_info info;
    for (int pmu = 0; pmu < MOST_PMUS && load(); pmu++)
        for (int id = is_this_cpu(pmu, &info) ? info.first_event : -1; id >= 0; id = libpfm.next_event(id)) {
            struct event_info event = {.size = sizeof event};
            if (libpfm.describe_event(id, OS_PERF_EVENT, &event) == 0)
                visit(context, event.name);
        }
}

// On Intel, the few architectural events are a PMU beside the model's own.
const char *libpfm_cpu(void)
{
    struct pmu_info info, best = {.description = load() ? "" : NULL};
    for (int pmu = 0; pmu < MOST_PMUS && load(); pmu++)
        if (is_this_cpu(pmu, &info) && info.event_count > best.event_count)
            best = info;
    return best.description;
}
