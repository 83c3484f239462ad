// The library that is preloaded into a launcher in place of the agent, and that the launcher hands on to its
// ranks. It runs before the C library's own constructor, so `environ` is not set yet.
#include "job/relay/relay.h"

#include "base/program.h"
#include "base/words.h"

#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

// Only glibc gives a constructor the program's arguments.
extern const char *gnu_get_libc_version(void) __attribute__((weak));

static bool has_new_number(const char *variable, const char *watched)
{
    size_t name_length = strcspn(variable, "=") + 1, length = strlen(variable);
    if (length <= name_length || name_length + strspn(variable + name_length, RELAY_DIGITS) != length)
        return false;
    for (const char *entry = strchr(watched, ' '); entry; entry = strchr(entry + 1, ' '))
        if (strncmp(entry + 1, variable, name_length) == 0)
            return strncmp(entry + 1, variable, length) != 0 || entry[1 + length] != ' ';
    return false;
}

static bool is_running(const char *path)
{
    struct stat its, ours;
    return stat(path, &its) == 0 && stat("/proc/self/exe", &ours) == 0 && its.st_ino == ours.st_ino &&
           its.st_dev == ours.st_dev;
}

// Whether sonde, given this name, would start the program that is running. Whoever started it chose the name
// freely, and that may have been a static wrapper, which we never saw.
static bool names_this_program(const char *name, char **environment)
{
    const char *folders = variable_in(environment, "PATH=");
    char path[program_path_bytes(name, folders)];
    program_find(name, folders, path);
    return is_running(*path ? path : name);
}

// Sonde takes over the pid, and stands in for the program as in any other run. Returns only if it cannot.
static void start_again_under(const char *sonde, size_t count, char **arguments, char **environment)
{
    // A program that was started as `ld.so OPTIONS PROGRAM` no longer has the first two among its arguments.
    if (!getauxval(AT_BASE) || getauxval(AT_SECURE))
        return;
    const char *words[count + 3];
    words[0] = sonde;
    words[1] = "--";
    memcpy((void *)(words + 2), (const void *)arguments, (count + 1) * sizeof *words);
    execve(sonde, (char **)words, environment);
}

static __attribute__((constructor)) void relay(int count, char **arguments, char **environment)
{
    if (!gnu_get_libc_version)
        return;
    const char *sonde = variable_in(environment, RELAY_PROGRAM_VARIABLE "=");
    const char *watched = variable_in(environment, RELAY_WATCH_VARIABLE "=");
    bool may_be_rank = false;
    for (char **variable = environment; sonde && watched && *variable; variable++)
        may_be_rank |= has_new_number(*variable, watched);
    if (may_be_rank && !is_running(sonde) && arguments[0] && names_this_program(arguments[0], environment))
        start_again_under(sonde, (size_t)count, arguments, environment);
}
