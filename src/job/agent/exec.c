// A new program gets the agent from LD_PRELOAD. Where the loader could not load it, as in a container or a
// 32-bit program, it would complain on the job's stderr, so the agent is taken off that list first.
// These run in the child of a vfork too, so all that they make is on the stack.
#include "job/agent/exec.h"

#include "base/program.h"
#include "base/words.h"
#include "job/agent/agent.h"
#include "job/agent/signals/signals.h"
#include "job/probe/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

struct launch {
    int (*start)(const struct launch *launch, char *const *environment);
    const char *path; // or null, for `fd`
    char *const *arguments;
    void *next; // the function that we hide
    bool searches;
    bool is_in_folder; // a relative path starts at `fd`
    int fd, flags;     // as for execveat
    bool is_spawn;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

// Copies the variable without the agent, and without the separator that came before it.
static void remove_agent(const char *variable, const char *agent_path, char *out)
{
    while (*variable) {
        const char *rest = text_after(variable + (*variable == ':' || *variable == ' '), agent_path);
        if (rest)
            variable = rest;
        else
            *out++ = *variable++;
    }
    *out = 0;
}

static bool is_foreign(const struct launch *launch)
{
    if (!launch->path || (launch->flags & AT_EMPTY_PATH && !*launch->path))
        return program_is_foreign_at(launch->fd);
    if (launch->is_in_folder && *launch->path != '/')
        return false; // it is not looked at
    struct native_programs *known = agent.channel.header ? &agent.channel.header->native_programs : NULL;
    if (!launch->searches)
        return program_is_foreign(launch->path, known);
    const char *folders = variable_in(environ, "PATH=");
    char path[program_path_bytes(launch->path, folders)];
    program_find(launch->path, folders, path);
    return program_is_foreign(path, known);
}

static int launch_for_loader(const struct launch *launch, char *const *environment)
{
    const struct link_map *self = lookup_self();
    size_t count = 0, preload = SIZE_MAX;
    for (; environment && environment[count]; count++)
        if (text_after(environment[count], PRELOAD))
            preload = count;
    if (preload == SIZE_MAX || !self ||
        (SYSCALL(faccessat, AT_FDCWD, self->l_name, R_OK) == 0 && !is_foreign(launch)))
        return launch->start(launch, environment);

    char *copy[count + 1], variable[strlen(environment[preload]) + 1];
    memcpy((void *)copy, (const void *)environment, sizeof copy);
    remove_agent(environment[preload], self->l_name, variable);
    copy[preload] = variable;
    return launch->start(launch, copy);
}

static int launch_with(const struct launch *launch, char *const *environment)
{
    if (!launch->is_spawn && agent_is_on())
        thread_seal();
    struct signals_bequest bequest = signals_before_exec();
    int result = launch_for_loader(launch, environment);
    signals_after_exec(bequest);
    return result;
}

static int start_by_path(const struct launch *launch, char *const *environment)
{
    return ((__typeof__(execve) *)launch->next)(launch->path, launch->arguments, environment);
}

static int start_by_descriptor(const struct launch *launch, char *const *environment)
{
    return NEXT(fexecve)(launch->fd, launch->arguments, environment);
}

static int start_child(const struct launch *launch, char *const *environment)
{
    return ((__typeof__(posix_spawn) *)launch->next)(launch->pid, launch->path, launch->actions,
                                                     launch->attributes, launch->arguments, environment);
}

static int exec_path(const char *path, char *const arguments[], char *const environment[])
{
    return launch_with(&(struct launch){start_by_path, path, arguments, (void *)NEXT(execve)}, environment);
}

static int exec_searching(const char *file, char *const arguments[], char *const environment[])
{
    return launch_with(&(struct launch){start_by_path, file, arguments, (void *)NEXT(execvpe), true},
                       environment);
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec_path(path, arguments, environment);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return exec_searching(file, arguments, environment);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return exec_path(path, arguments, environ);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    return exec_searching(file, arguments, environ);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    return launch_with(&(struct launch){start_by_descriptor, .arguments = arguments, .fd = fd}, environment);
}

// For the forms that list their arguments, up to a null, and perhaps the environment after it.
static int exec_listed(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                       bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LISTED_EXEC(name, exec, has_environment)                     \
    EXPORT int name(const char *path, const char *first, ...)               \
    {                                                                       \
        va_list rest;                                                       \
        va_start(rest, first);                                              \
        int result = exec_listed(exec, path, first, rest, has_environment); \
        va_end(rest);                                                       \
        return result;                                                      \
    }
DEFINE_LISTED_EXEC(execl, exec_path, false)
DEFINE_LISTED_EXEC(execle, exec_path, true)
DEFINE_LISTED_EXEC(execlp, exec_searching, false)

int exec_spawn(void *next, bool searches, SPAWN_PARAMETERS)
{
    struct launch launch = {start_child,      path, arguments, next,      searches,
                            .is_spawn = true, pid,  actions,   attributes};
    return launch_with(&launch, environment);
}

EXPORT int posix_spawn(SPAWN_PARAMETERS)
{
    return exec_spawn((void *)NEXT(posix_spawn), false, SPAWN_ARGUMENTS);
}

EXPORT int posix_spawnp(SPAWN_PARAMETERS)
{
    return exec_spawn((void *)NEXT(posix_spawnp), true, SPAWN_ARGUMENTS);
}

// These are newer than some C libraries. Each has only a hidden version, so a program that asks whether it
// exists, by dlsym or a weak reference, is not misled: see check_match in glibc's elf/dl-lookup.c.
EXPORT int sonde_execveat(int fd, const char *path, char *const arguments[], char *const environment[],
                          int flags);
EXPORT int sonde_pidfd_spawn(SPAWN_PARAMETERS), sonde_pidfd_spawnp(SPAWN_PARAMETERS);
__asm__(".symver sonde_execveat, execveat@GLIBC_2.34");
__asm__(".symver sonde_pidfd_spawn, pidfd_spawn@GLIBC_2.39");
__asm__(".symver sonde_pidfd_spawnp, pidfd_spawnp@GLIBC_2.39");

static int start_at(const struct launch *launch, char *const *environment)
{
    return ((__typeof__(sonde_execveat) *)launch->next)(launch->fd, launch->path, launch->arguments,
                                                        environment, launch->flags);
}

int sonde_execveat(int fd, const char *path, char *const arguments[], char *const environment[], int flags)
{
    void *_Atomic cache = NULL;
    void *next = lookup_next(&cache, "execveat");
    if (!next) {
        errno = ENOSYS;
        return -1;
    }
    struct launch launch = {start_at, path, arguments, next, .is_in_folder = fd != AT_FDCWD, fd, flags};
    return launch_with(&launch, environment);
}

// As posix_spawn, but what it fills in is a descriptor, which is an int as a pid is.
static int spawn_for_descriptor(const char *name, bool searches, SPAWN_PARAMETERS)
{
    void *_Atomic cache = NULL;
    void *next = lookup_next(&cache, name);
    return next ? exec_spawn(next, searches, SPAWN_ARGUMENTS) : ENOSYS;
}

int sonde_pidfd_spawn(SPAWN_PARAMETERS)
{
    return spawn_for_descriptor("pidfd_spawn", false, SPAWN_ARGUMENTS);
}

int sonde_pidfd_spawnp(SPAWN_PARAMETERS)
{
    return spawn_for_descriptor("pidfd_spawnp", true, SPAWN_ARGUMENTS);
}
