#include "record/collect/tasks/unsampled.h"

#include "channel/launchers.h"
#include "core/alloc.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_DIAGNOSES = 12 };

static bool has_no_loader(const struct buffer *auxiliary_vector)
{
    const Elf64_auxv_t *entries = (const Elf64_auxv_t *)auxiliary_vector->bytes;
    for (size_t i = 0; i < auxiliary_vector->size / sizeof *entries; i++)
        if (entries[i].a_type == AT_BASE)
            return !entries[i].a_un.a_val;
    return false;
}

static bool has_own_pids(const struct live_process *process)
{
    AUTO(text_free) char *path = text_format("/proc/%u/ns/pid", process->pid);
    struct stat ours, its;
    return stat("/proc/self/ns/pid", &ours) == 0 && stat(path, &its) == 0 && ours.st_ino != its.st_ino;
}

static enum unsampled_reason reason_for(struct live_process *process)
{
    AUTO(buffer_free) struct buffer contents = {0};
    if (!proc_read_whole(process->pid, 0, "auxv", &contents))
        return process->private_kib ? UNSAMPLED_PRIVILEGED : UNSAMPLED_OTHER;
    if (process->job->is_attached)
        return UNSAMPLED_ATTACHED;
    if (has_no_loader(&contents))
        return UNSAMPLED_STATIC;
    // In mid-exec, the environment reads as empty.
    if (!process->job->channel.channel.header || !process->stat.first_stack_pointer ||
        !proc_read_whole(process->pid, 0, "environ", &contents))
        return UNSAMPLED_OTHER;

    AUTO(text_free) char *ours = channel_address_text(&process->job->channel);
    const char *its = proc_variable(&contents, CHANNEL_VARIABLE) ?: "";
    if (strcmp(proc_variable(&contents, SCRIPT_LEDGER_VARIABLE) ?: "", SCRIPT_HANDED_OVER) == 0)
        return UNSAMPLED_NESTED;
    if (!*its || !strstr(proc_variable(&contents, "LD_PRELOAD") ?: "", AGENT_FILE_NAME))
        return UNSAMPLED_ENVIRONMENT;
    if (strcmp(its, ours) != 0)
        return UNSAMPLED_NESTED;
    if (!proc_read_whole(process->pid, 0, "maps", &contents) || !contents.size)
        return UNSAMPLED_OTHER;
    process->is_shadow = has_own_pids(process) && strstr(contents.bytes, "/SYSV00000000");
    // Its loader is its C library, which most distributions keep as libc.so behind a link.
    bool has_musl = strstr(contents.bytes, "/ld-musl-") || strstr(contents.bytes, "/libc.so\n");
    return has_musl ? UNSAMPLED_MUSL : UNSAMPLED_OTHER;
}

void unsampled_diagnose(struct live_process *process)
{
    if (process->unsampled == UNSAMPLED_OTHER && !process->is_shadow && process->diagnoses++ < MOST_DIAGNOSES)
        process->unsampled = reason_for(process);
}
