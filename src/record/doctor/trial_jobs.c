#include "record/doctor/trial_jobs.h"

#include "channel/mpi_counters.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/devices/properties.h"
#include "record/doctor/mpi_caller/caller.h"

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

// The trial must not join the launch that doctor may be a rank of, start a daemon, or claim the fabric.
static void keep_mpi_to_itself(void)
{
    static const char *const settings[][2] = {
        {"OMPI_MCA_ess_singleton_isolated", "1"}, {"OMPI_MCA_pml", "ob1"},  {"OMPI_MCA_btl", "self"},
        {"OMPI_MCA_oob_tcp_if_include", "lo"},    {"I_MPI_FABRICS", "shm"}, {"UCX_TLS", "self,sm"}};
    for (size_t i = 0; environ[i];) {
        AUTO(text_free) char *name = text_format("%.*s", (int)strcspn(environ[i], "="), environ[i]);
        bool is_of_launch =
            fits_pattern(name, "@(PMI|PMIX|I_MPI_PMI|OMPI|SLURM|PALS|FLUX|MV2_COMM|MVP_COMM)_*");
        i += !is_of_launch || !getenv(name) || unsetenv(name) < 0;
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], true);
}

static void start_and_end_mpi(void)
{
    void *caller = dlopen(MPI_CALLER_PATH, RTLD_NOW);
    bool (*call)(void) = caller ? (bool (*)(void))dlsym(caller, MPI_CALLER_SYMBOL) : NULL;
    if (fflush(stdout) != 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 || (call && !call()))
        _exit(1);
}

// The standard lets a program ask for the version before MPI_Init.
static void try_mpi(const char *name)
{
    keep_mpi_to_itself();
    struct link_map *module;
    void *library = dlopen(name ?: "", RTLD_LAZY | RTLD_GLOBAL);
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
    const char *abi = name_abi ? name_abi() : NULL;
    printf("%s\n%.*s\n%s\n", path ?: module->l_name, (int)strcspn(version, ",\n"), version, abi ?: "");
    if (abi)
        start_and_end_mpi();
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
    } jobs[] = {{"spin", spin}, {"wait", wait_to_be_seen}, {"mpi", try_mpi}, {"cuda", start_cuda}};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        if (strcmp(job, jobs[i].name) != 0)
            continue;
        jobs[i].play(operand);
        // The libraries' own endings are not on trial.
        _exit(fflush(stdout) != 0);
    }
    return error_new("there is no trial called '%s'", job);
}
