// The CPU, its layout, and how much of it a job that is started from here may use.
#include "analysis/figures.h"
#include "core/alloc.h"
#include "hardware/counters/devices.h"
#include "profile/vectors.h"
#include "record/doctor/checks.h"
#include "record/system/host.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM "/sys/devices/system/"

struct topology {
    size_t sockets, cores, threads, nodes;
};

// Each set of siblings is counted at its first member.
static bool is_first_of(const char *folder, const char *siblings)
{
    char list[64];
    return kernel_text(list, sizeof list, "%s/%s", folder, siblings) &&
           strtoul(list, NULL, 10) == strtoul(folder + strlen(SYSTEM "cpu/cpu"), NULL, 10);
}

static struct topology read_topology(void)
{
    struct topology topology = {0};
    glob_t found = {0};
    glob(SYSTEM "cpu/cpu[0-9]*/topology", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        topology.sockets += is_first_of(found.gl_pathv[i], "core_siblings_list");
        topology.cores += is_first_of(found.gl_pathv[i], "thread_siblings_list");
    }
    globfree(&found);
    topology.threads = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    if (glob(SYSTEM "node/node[0-9]*", GLOB_NOSORT, NULL, &found) == 0)
        topology.nodes = found.gl_pathc;
    globfree(&found);
    return topology;
}

static void append_count(struct buffer *text, size_t count, const char *noun)
{
    if (count)
        buffer_format(text, "%zu %s%s, ", count, noun, count == 1 ? "" : "s");
}

static void tell_topology(const struct rank *rank, struct answer *answer)
{
    struct topology topology = read_topology();
    AUTO(buffer_free) struct buffer text = {0};
    append_count(&text, topology.sockets, "socket");
    append_count(&text, topology.cores, "core");
    append_count(&text, topology.threads, "thread");
    append_count(&text, topology.nodes, "NUMA node");
    buffer_text(&text, figure_bytes(1024.0 * (double)rank->machine_memory_kib).text);
    if (!topology.cores)
        buffer_text(&text, "; /sys does not tell which threads share a core");
    answer_add(answer,
               (struct verdict){"topology", topology.cores != 0, text.bytes,
                                topology.cores ? NULL : "run outside the container, or give it /sys"});
}

static void tell_limits(struct profile *profile, const struct rank *rank, struct answer *answer)
{
    uint32_t threads = 0;
    host_affinity(profile, 0, &threads);
    AUTO(buffer_free) struct buffer text = {0};
    buffer_format(&text, "%u %s (%s)", threads, plural(threads, "thread", "threads"),
                  profile_string(profile, rank->cpu_list));
    if (rank->cpu_limit_percent < 100 * threads)
        buffer_format(&text, ", limited by the cgroup to the CPU time of %g",
                      rank->cpu_limit_percent / 100.0);
    if (rank->memory_limit_kib < rank->machine_memory_kib)
        buffer_format(&text, ", and a cgroup limit of %s",
                      figure_bytes(1024.0 * (double)rank->memory_limit_kib).text);
    else
        buffer_text(&text, ", and all the memory");
    answer_add(answer, (struct verdict){"allowed here", true, text.bytes});
}

void check_machine(const struct check *check, struct answer *answer)
{
    AUTO(profile_free) struct profile *profile = profile_new();
    struct rank rank = {0};
    struct oom_watch oom = {0};
    host_describe(profile, (uint32_t)getpid(), &rank, &oom);
    text_free(&oom.path);
    const char *model = profile_string(profile, rank.cpu_model),
               *vectors = vectors_widest(profile_string(profile, rank.cpu_features)).name;
    const char *detail =
        answer_text(answer, vectors ? "%s, with %s" : "%s", *model ? model : "an unknown model", vectors);
    answer_add(answer, (struct verdict){check->subject, true, detail});
    tell_topology(&rank, answer);
    tell_limits(profile, &rank, answer);
}
