#include "record/doctor/trial_jobs.h"

#include "channel/mpi_counters.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/devices/properties.h"

#include "core/match.h"
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { MPI_LONGEST_VERSION = 8192 }; // MPICH's, and the standard ABI's

static volatile sig_atomic_t is_done;

static void be_done(int signo)
{
    is_done = signo;
}

// A loop that read its own clock could be preempted at that call, and so dodge the ticks.
static void spin(const char *operand)
{
    (void)operand;
    (void)signal(SIGPROF, be_done);
    if (setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = TRIAL_SPIN_MS * 1000}, NULL) == 0)
        while (!is_done)
            ;
}

static void wait_to_be_seen(const char *operand)
{
    (void)operand;
    printf("%p\n", (void *)&is_done);
    (void)fclose(stdout);
    for (;;)
        pause();
}

static const char *loaded_path(const char *name_start)
{
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next)
        if (starts_with(path_name(module->l_name), name_start))
            return module->l_name;
    return NULL;
}

// The standard lets a program ask for the version before MPI_Init.
static void load_mpi(const char *name)
{
    struct link_map *module;
    void *library = dlopen(name ?: "", RTLD_LAZY);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &module) != 0) {
        printf("\n%s\n", dlerror());
        return;
    }
    static char version[MPI_LONGEST_VERSION + 1];
    int (*ask_version)(char *, int *) = (int (*)(char *, int *))dlsym(library, "PMPI_Get_library_version");
    if (ask_version)
        ask_version(version, &(int){0});
    const char *probe_path = loaded_path(MPI_PROBE_FILE_NAME);
    void *probe = probe_path ? dlopen(probe_path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    mpi_abi_namer *name_abi = probe ? (mpi_abi_namer *)dlsym(probe, MPI_ABI_NAMER_SYMBOL) : NULL;
    AUTO(text_free) char *path = realpath(module->l_name, NULL);
    printf("%s\n%.*s\n%s\n", path ?: module->l_name, (int)strcspn(version, ",\n"), version,
           (name_abi ? name_abi() : NULL) ?: "");
}

static void start_cuda(const char *operand)
{
    (void)operand;
    struct driver driver = {0};
    AUTO(error_free) struct error *err = properties_open(&driver);
    AUTO(text_free) char *cupti = realpath(loaded_path("libcupti.so") ?: "", NULL);
    printf("%s\n%s\n", cupti ?: "", err ? err->message : "");
}

struct error *trial_job_run(const char *job, const char *operand)
{
    static const struct {
        const char *name;
        void (*play)(const char *operand);
    } jobs[] = {{"spin", spin}, {"wait", wait_to_be_seen}, {"mpi", load_mpi}, {"cuda", start_cuda}};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        if (strcmp(job, jobs[i].name) != 0)
            continue;
        jobs[i].play(operand);
        // The libraries' own endings are not on trial.
        _exit(fflush(stdout) != 0);
    }
    return error_new("there is no trial called '%s'", job);
}
