#include "job/cuda/log_file.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "base/launchers.h"
#include "base/proc_stat.h"
#include "channel/gpu.h"
#include "hardware/lustre/striping.h"
#include "job/cuda/tell.h"
#include "job/probe/lookup.h"
#include "job/probe/mpi_abi.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool ask_mpi(uint32_t *rank)
{
    struct abi abi;
    const struct link_map *module = _r_debug.r_map;
    while (module && !mpi_abi_of(module, &abi))
        module = module->l_next;
    if (!module)
        return false;
    int (*initialized)(int *) = lookup_in(module, "PMPI_Initialized");
    int (*finalized)(int *) = lookup_in(module, "PMPI_Finalized");
    int (*rank_in)(uint64_t, uint32_t *) = lookup_in(module, "PMPI_Comm_rank");
    int has_started = 0, has_ended = 0;
    if (!initialized || !finalized || !rank_in)
        return false;
    initialized(&has_started);
    finalized(&has_ended);
    return has_started && !has_ended && rank_in(abi.world, rank) == 0;
}

struct log_owner log_find_owner(void)
{
    // A program may use its GPU before MPI_Init, or have no MPI. A sonde that launched it knows best.
    const char *told = getenv(GPU_RANK_VARIABLE) ?: probe_agent ? NULL : launcher_rank(environ);
    struct log_owner owner = {told ? (uint32_t)strtoul(told, NULL, 10) : 0, told != NULL};
    owner.has_rank |= ask_mpi(&owner.rank);
    return owner;
}

struct naming {
    struct log_owner owner;
    uint32_t context;
    char host[HOST_NAME_MAX + 1];
    bool needs_pid; // another process has the name without it
};

static void expand(FILE *out, const char *pattern, const char *end, const struct naming *naming)
{
    for (const char *at = pattern; at < end; at++) {
        char escape = *at == '%' && at + 1 < end && strchr("dprh%", at[1]) ? *++at : 0;
        if (escape == 'd')
            (void)fprintf(out, "%u", naming->context);
        else if (escape == 'p')
            (void)fprintf(out, "%d", getpid());
        else if (escape == 'r')
            (void)fprintf(out, "%u", naming->owner.rank);
        else if (escape == 'h')
            (void)fputs(naming->host, out);
        else
            (void)fputc(*at, out);
    }
}

// What the pattern lacks to tell this file from the others goes before its extension.
static bool make_path(const struct log_settings *settings, const struct naming *naming, char *path)
{
    const char *pattern = settings->pattern, *end = strchr(pattern, 0), *dot = strrchr(pattern, '.');
    dot = dot && !strchr(dot, '/') ? dot : end;
    FILE *out = fmemopen(path, PATH_MAX, "w");
    if (!out)
        return false;
    if (*pattern != '/')
        (void)fprintf(out, "%s/", settings->directory);
    expand(out, pattern, dot, naming);
    if (naming->owner.has_rank && !strstr(pattern, "%r") && !strstr(pattern, "%p"))
        (void)fprintf(out, "_%u", naming->owner.rank);
    if (naming->context && !strstr(pattern, "%d"))
        (void)fprintf(out, ".%u", naming->context);
    if (naming->needs_pid)
        (void)fprintf(out, ".%s.%d", naming->host, getpid());
    expand(out, dot, end, naming);
    bool fits = ftell(out) < PATH_MAX - 1;
    return fclose(out) == 0 && fits;
}

// On CLOCK_REALTIME, rounded up.
static uint64_t process_start_ns(void)
{
    char text[PROC_STAT_BYTES] = "";
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    struct proc_stat stat;
    bool is_known = fd >= 0 && read(fd, text, sizeof text - 1) > 0 && proc_parse_stat(text, &stat);
    if (fd >= 0)
        close(fd);
    uint64_t since_boot_ns = is_known ? stat.started_ns + PROC_TICK_US * NS_PER_US : 0;
    return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + since_boot_ns;
}

// A mapping keeps the lock for as long as the process lives, with no descriptor that the job could close.
static void hold(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) == 0)
        (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
}

static bool is_held(const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_locked = flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    close(fd);
    return is_locked;
}

// The log of an earlier run is replaced, since a file's layout on Lustre is fixed when it is made. One that
// is held, or has been written since this process began, is another's.
int log_file_create(const struct log_settings *settings, struct log_owner owner, uint32_t context,
                    char path[PATH_MAX])
{
    struct naming naming = {owner, context};
    gethostname(naming.host, sizeof naming.host - 1);
    int fd = -EEXIST;
    for (int attempt = 0; attempt < 2 && fd == -EEXIST; attempt++) {
        naming.needs_pid = attempt;
        if (!make_path(settings, &naming, path))
            return -ENAMETOOLONG;
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            timespec_ns(status.st_mtim) < process_start_ns() && !is_held(path))
            unlink(path);
        fd = file_create_unstriped(path, 0666);
    }
    if (fd < 0)
        return fd;
    hold(fd);
    close(fd);
    return 0;
}
