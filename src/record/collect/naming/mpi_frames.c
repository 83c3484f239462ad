#include "record/collect/naming/mpi_frames.h"

#include "channel/mpi_counters.h"
#include "core/file.h"
#include "core/match.h"

#include <string.h>

bool is_mpi_probe(const struct job_binary *binary)
{
    return binary->is_ours && strcmp(path_name(binary->path), MPI_PROBE_FILE_NAME) == 0;
}

uint32_t mpi_frame_at(struct binaries *binaries, const struct job_binary *binary,
                      const struct location *location)
{
    bool is_library = binaries->lacks_probes && binary->library == LIBRARY_MPI;
    if (!is_library && !is_mpi_probe(binary))
        return 0;
    struct profile *profile = binaries->profile;
    uint32_t wrapper = profile_frame(profile, binaries->frames.items[location->first_frame])->function;
    const char *symbol = profile_string(profile, profile_function(profile, wrapper)->name);
    const char *name = strstr(symbol, "MPI_");
    if (!name || !(is_library ? fits_pattern(symbol, "?(P)MPI_*") : starts_with(symbol, MPI_WRAPPER_PREFIX)))
        return 0;
    struct module module = {profile_intern(profile, "[waiting in MPI]"), .flags = MODULE_NO_LINES};
    struct function function = {.name = profile_intern_bytes(profile, name, mpi_name_length(name)),
                                .module = profile_define(profile, ROW_MODULE, &module),
                                .language = LANGUAGE_C,
                                .flags = FUNCTION_MPI};
    return profile_define(profile, ROW_FRAME,
                          &(struct frame){.function = profile_define(profile, ROW_FUNCTION, &function)});
}
