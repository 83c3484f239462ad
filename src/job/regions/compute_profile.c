// Starts the COMPUTE_PROFILE log in a program that sonde did not launch. The CUDA probe does the work.
#include "base/compiler.h"
#include "channel/gpu.h"

#include <dlfcn.h>
#include <limits.h>
#pragma GCC visibility push(default)
#include <sonde.h>
#pragma GCC visibility pop
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The one that sonde has named to the driver, or else the one in the folder sonde/ beside this library.
static void *load_probe(void)
{
    const char *named = getenv(CUDA_PROBE_VARIABLE);
    if (named && strstr(named, CUDA_PROBE_FILE_NAME))
        return dlopen(named, RTLD_NOW);
    Dl_info self;
    const char *slash = dladdr((void *)load_probe, &self) ? strrchr(self.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*ssonde/" CUDA_PROBE_FILE_NAME,
                   slash ? (int)(slash + 1 - self.dli_fname) : 0, slash ? self.dli_fname : "");
    return dlopen(path, RTLD_NOW);
}

void compute_profile_filename(void)
{
    if (!getenv("COMPUTE_PROFILE") && !getenv("CUDA_PROFILE"))
        return;
    void *probe = load_probe();
    void (*start_log)(void) = probe ? (void (*)(void))dlsym(probe, "sonde_cuda_start_log") : NULL;
    if (start_log)
        start_log();
    else
        (void)fprintf(stderr, "sonde: there will be no COMPUTE_PROFILE log: %s\n", dlerror());
}

// As Fortran compilers spell it.
EXPORT void compute_profile_filename_(void) __attribute__((alias("compute_profile_filename")));
