#include "record/launch/gpu_probes.h"

#include "channel/gpu.h"
#include "core/alloc.h"
#include "core/file.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *variable, *file_name;
} probes[] = {
    {CUDA_PROBE_VARIABLE, CUDA_PROBE_FILE_NAME},
    {NVTX_PROBE_VARIABLE, NVTX_PROBE_FILE_NAME},
};

const char *gpu_tool_around(void)
{
    return getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR")  ? "ncu"
           : getenv("NV_SANITIZER_INJECTION_PORT_BASE") ? "compute-sanitizer"
                                                        : NULL;
}

struct error *gpu_probes_offer(struct environment *environment, const struct placement *place,
                               const char *trace)
{
    bool is_wanted = trace != NULL;
    AUTO(text_free) char *folder = NULL;
    struct error *err = environment_find_libraries(&folder);
    for (size_t i = 0; i < COUNT_OF(probes) && !err; i++) {
        const char *present = getenv(probes[i].variable);
        bool is_ours = present && strcmp(path_name(present), probes[i].file_name) == 0;
        if (is_wanted && (is_ours || !present || !*present))
            environment_set(environment, probes[i].variable,
                            text_format("%s/%s", folder, probes[i].file_name));
        else if (is_ours)
            environment_set(environment, probes[i].variable, text_copy(""));
    }
    if (is_wanted && (strcmp(trace, "auto") != 0 || getenv(GPU_TRACE_VARIABLE)))
        environment_set(environment, GPU_TRACE_VARIABLE, text_copy(trace));
    if (is_wanted && place->launcher)
        environment_set(environment, GPU_RANK_VARIABLE, text_format("%u", place->rank));
    return err;
}
