#include "job/agent/loader_hooks.h"

#include "base/words.h"
#include "channel/gpu.h"
#include "channel/mpi_counters.h"
#include "job/agent/agent.h"
#include "job/probe/lookup.h"

#include <dlfcn.h>
#include <string.h>

// It has no pointers, which every process would have to relocate.
static const struct {
    char file_name[24];
    char symbol[24];        // a module that exports this may be the probe's subject
    enum channel_note note; // for such a module that the probe does not serve
    bool has_note;
} probes[] = {
    // Serial stubs and tools have no need of this function's twin.
    {MPI_PROBE_FILE_NAME, "PMPI_Type_commit", NOTE_MPI_NOT_COUNTED, true},
    {CUDA_PROBE_FILE_NAME, "cuDevicePrimaryCtxRetain"},
};

// It lies beside the agent.
static probe_hook *load_probe(const char *file_name)
{
    const char *own_path = lookup_self()->l_name;
    size_t folder_bytes = (size_t)(path_name(own_path) - own_path), name_bytes = strlen(file_name) + 1;
    char path[folder_bytes + name_bytes];
    if (!NEXT(dlopen))
        return NULL;
    memcpy(path, own_path, folder_bytes);
    memcpy(path + folder_bytes, file_name, name_bytes);
    const struct link_map *probe = NEXT(dlopen)(path, RTLD_NOW | RTLD_LOCAL);
    if (!probe)
        NEXT(dlerror)();
    return probe ? (probe_hook *)lookup_in(probe, PROBE_HOOK_SYMBOL) : NULL;
}

void loader_hooks_run(const struct link_map *module, const struct link_map *last_permanent)
{
    static probe_hook *hooks[COUNT_OF(probes)];
    static bool has_tried[COUNT_OF(probes)];
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        bool is_subject = lookup_in(module, probes[i].symbol) != NULL;
        if (is_subject && !has_tried[i]) {
            has_tried[i] = true;
            hooks[i] = load_probe(probes[i].file_name);
        }
        bool is_served = hooks[i] && hooks[i](module, last_permanent);
        if (is_subject && !is_served && probes[i].has_note)
            channel_note(&agent.channel, probes[i].note, 0);
    }
}
