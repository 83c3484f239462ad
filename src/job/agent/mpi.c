#include "job/agent/mpi.h"

#include "base/words.h"
#include "channel/mpi_counters.h"
#include "job/agent/agent.h"
#include "job/agent/lookup.h"

#include <dlfcn.h>
#include <string.h>

// It lies beside the agent.
static probe_hook *load_probe(void)
{
    const char *own_path = lookup_agent()->l_name;
    size_t folder_bytes = (size_t)(path_name(own_path) - own_path);
    char path[folder_bytes + sizeof MPI_PROBE_FILE_NAME];
    if (!NEXT(dlopen))
        return NULL;
    memcpy(path, own_path, folder_bytes);
    memcpy(path + folder_bytes, MPI_PROBE_FILE_NAME, sizeof MPI_PROBE_FILE_NAME);
    const struct link_map *probe = NEXT(dlopen)(path, RTLD_NOW | RTLD_LOCAL);
    if (!probe)
        NEXT(dlerror)();
    return probe ? (probe_hook *)lookup_in(probe, PROBE_HOOK_SYMBOL) : NULL;
}

void mpi_notice(const struct link_map *module, const struct link_map *last_permanent)
{
    static probe_hook *hook;
    static bool has_tried;
    // Serial stubs and tools have no need of this function's twin.
    bool is_mpi = lookup_in(module, "PMPI_Type_commit") != NULL;
    if (is_mpi && !has_tried) {
        has_tried = true;
        hook = load_probe();
    }
    bool is_served = hook && hook(&sonde_probe_api, module, last_permanent);
    if (is_mpi && !is_served)
        channel_note(&agent.channel, NOTE_MPI_NOT_COUNTED, 0);
}
