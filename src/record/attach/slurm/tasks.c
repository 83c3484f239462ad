#include "record/attach/slurm/tasks.h"

#include "base/hash.h"
#include "base/launchers.h"
#include "core/alloc.h"
#include "core/table.h"
#include "record/collect/launchers.h"
#include "record/system/procfs.h"

#include <stdlib.h>
#include <string.h>

// The processes of one rank of one launch, or those of the job's script. They all have its variables.
struct task {
    uint64_t key;
    uint64_t started_ns; // of the first of them, from which the others descend
    uint32_t pid, parent_pid;
    uint32_t rank;
    bool has_rank, is_launcher;
};

struct member {
    uint64_t pid;
    uint64_t key;
};

static bool shares_variable(const struct buffer *environment, const char *name)
{
    return strcmp(proc_variable(environment, name) ?: "", getenv(name) ?: "-") == 0;
}

// Nodes can be containers on one machine, and see each other's processes.
static bool is_on_this_node(uint32_t pid)
{
    AUTO(text_free) char *ours = proc_read_link(0, "self/ns/uts"), *its = proc_read_link(pid, "ns/uts");
    return strcmp(ours, its) == 0;
}

static void read_rank(const struct buffer *environment, struct task *task)
{
    AUTO(vec_free) VEC(char *) variables = {0};
    for (size_t at = 0; at < environment->size; at += strlen(environment->bytes + at) + 1)
        VEC_PUSH(&variables, environment->bytes + at);
    VEC_PUSH(&variables, NULL);
    const struct launcher *launcher = launchers;
    while (launcher->name && !launcher_started_us(launcher, variables.items))
        launcher++;
    task->has_rank = launcher->name && launcher_number(variables.items, launcher->rank, &task->rank);
    task->key = hash_mix((uint64_t)launcher, task->rank);
    for (int i = 0; i < MOST_ID_VARIABLES && launcher->ids[i]; i++) {
        const char *id = proc_variable(environment, launcher->ids[i]) ?: "";
        task->key = hash_mix(task->key, hash_bytes(id, strlen(id)));
    }
}

// False for a process of another job, or of our own step.
static bool read_task(uint32_t pid, struct task *task)
{
    AUTO(buffer_free) struct buffer environment = {0};
    struct proc_stat stat;
    if (!proc_read_whole(pid, 0, "environ", &environment) || !shares_variable(&environment, "SLURM_JOB_ID") ||
        shares_variable(&environment, "SLURM_STEP_ID") || !is_on_this_node(pid) ||
        !proc_read_stat(NULL, pid, 0, &stat))
        return false;
    *task = (struct task){.started_ns = stat.started_ns, .pid = pid, .parent_pid = stat.parent_pid};
    read_rank(&environment, task);
    char program[256];
    proc_read(NULL, pid, 0, "cmdline", program, sizeof program);
    task->is_launcher = is_launcher_daemon(&(char *){program});
    return true;
}

json_t *tasks_find(void)
{
    AUTO(vec_free) id_list pids = {0};
    AUTO(table_free)
    struct table tasks = TABLE_OF(struct task, started_ns), members = TABLE_OF(struct member, key);
    proc_list_processes(&pids);
    VEC_EACH (pid, &pids) {
        struct task found;
        if (!read_task(*pid, &found))
            continue;
        ((struct member *)table_upsert(&members, &(uint64_t){*pid}, NULL))->key = found.key;
        struct task *task = table_upsert(&tasks, &found.key, NULL);
        if (!task->pid || found.started_ns < task->started_ns || found.pid == task->parent_pid)
            *task = found;
    }
    // A task that has started others, as torchrun does under srun, only launches them.
    TABLE_EACH (const struct task, task, &tasks) {
        const struct member *parent = table_find(&members, &(uint64_t){task->parent_pid});
        if (parent && parent->key != task->key)
            ((struct task *)table_find(&tasks, &parent->key))->is_launcher = true;
    }
    json_t *found = json_array();
    TABLE_EACH (const struct task, task, &tasks)
        if (!task->is_launcher)
            json_array_append_new(found, json_pack("{si so}", "pid", task->pid, "rank",
                                                   task->has_rank ? json_integer(task->rank) : json_null()));
    return found;
}
