// The library that is preloaded into a launcher in place of the agent, and that the launcher hands on to its
// ranks. It runs before the C library's own constructor, so `environ` is not set yet.
#include "relay/relay.h"

#include "relay/relaunch.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *value_of(char **environment, const char *prefix)
{
    for (; *environment; environment++)
        if (strncmp(*environment, prefix, strlen(prefix)) == 0)
            return *environment + strlen(prefix);
    return NULL;
}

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
    const char *folders = value_of(environment, "PATH=") ?: "/bin:/usr/bin";
    for (bool has_more = !strchr(name, '/'); has_more;) {
        size_t length = strcspn(folders, ":");
        char path[PATH_MAX];
        int size = snprintf(path, sizeof path, "%.*s%s%s", (int)length, folders, length ? "/" : "", name);
        if (size < PATH_MAX && access(path, X_OK) == 0)
            return is_running(path);
        has_more = folders[length];
        folders += length + 1;
    }
    return is_running(name);
}

static __attribute__((constructor)) void relay(int count, char **arguments, char **environment)
{
    (void)count;
    const char *sonde = value_of(environment, RELAY_PROGRAM_VARIABLE "=");
    const char *watched = value_of(environment, RELAY_WATCH_VARIABLE "=");
    bool may_be_rank = false;
    for (char **variable = environment; sonde && watched && *variable; variable++)
        may_be_rank |= has_new_number(*variable, watched);
    if (may_be_rank && !is_running(sonde) && arguments[0] && names_this_program(arguments[0], environment))
        relaunch_under(sonde, arguments, environment);
}
