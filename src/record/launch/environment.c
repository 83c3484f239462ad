#include "record/launch/environment.h"

#include "channel/channel.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "job/relay/relay.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void environment_init(struct environment *environment)
{
    *environment = (struct environment){.folder_fd = -1};
    for (char **variable = environ; *variable; variable++)
        VEC_PUSH(&environment->variables, *variable);
    VEC_PUSH(&environment->variables, NULL);
}

void environment_free(struct environment *environment)
{
    VEC_EACH (variable, &environment->made)
        free(*variable);
    vec_free(&environment->made);
    vec_free(&environment->variables);
    fd_close(&environment->folder_fd);
}

void environment_set(struct environment *environment, const char *name, char *value)
{
    char *variable = text_format("%s=%s", name, value);
    free(value);
    VEC_PUSH(&environment->made, variable);
    VEC_EACH (entry, &environment->variables) {
        bool is_end = !*entry;
        if (is_end || strncmp(*entry, variable, strlen(name) + 1) == 0) {
            *entry = variable;
            if (is_end)
                VEC_PUSH(&environment->variables, NULL);
            return;
        }
    }
}

const char *environment_find_sonde(void)
{
    static char path[PATH_MAX];
    return *path || readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? path : NULL;
}

// bin/sonde and lib/sonde/ are side by side, in the build tree as in an install.
struct error *environment_find_libraries(char **folder)
{
    const char *sonde = environment_find_sonde();
    if (!sonde)
        return error_from_errno("sonde cannot find itself");
    AUTO(text_free) char *path = text_copy(sonde);
    for (int level = 0; level < 2 && strrchr(path, '/'); level++)
        *strrchr(path, '/') = 0;
    *folder = text_format("%s/lib/sonde", path);
    return NULL;
}

// The agent follows the user's libraries, which may insist on being first. But it sees the calls of malloc
// only if it comes before the allocator.
static char *preload_with(const char *folder, const char *file_name)
{
    struct buffer list = {0};
    const char *present = getenv("LD_PRELOAD");
    AUTO(text_free) char *copy = text_copy(present ? present : "");
    AUTO(buffer_free) struct buffer after = {0};
    for (char *rest = copy, *library; (library = strsep(&rest, ": "));) {
        const char *name = path_name(library);
        if (!*library || strcmp(name, AGENT_FILE_NAME) == 0 || strcmp(name, RELAY_FILE_NAME) == 0)
            continue;
        if (after.size || fits_pattern(name, "lib@(jemalloc|tcmalloc|mimalloc|tbbmalloc)*"))
            buffer_format(&after, ":%s", library);
        else
            buffer_format(&list, "%s:", library);
    }
    buffer_format(&list, "%s/%s%s", folder, file_name, after.size ? after.bytes : "");
    return list.bytes;
}

struct error *environment_preload(struct environment *environment, const char *file_name)
{
    AUTO(text_free) char *folder = NULL;
    struct error *err = environment_find_libraries(&folder);
    if (err)
        return err;
    AUTO(text_free) char *library = text_format("%s/%s", folder, file_name);
    if (access(library, R_OK) < 0)
        return error_from_errno("sonde's installation is incomplete: %s", library);

    // The loader splits its list at spaces and colons, and expands names after a dollar. Nothing escapes
    // them.
    if (strpbrk(folder, " :$")) {
        environment->folder_fd = open(folder, O_PATH | O_CLOEXEC);
        if (environment->folder_fd < 0)
            return error_from_errno("%s", folder);
        text_free(&folder);
        folder = text_format("/proc/%d/fd/%d", getpid(), environment->folder_fd);
    }
    environment_set(environment, "LD_PRELOAD", preload_with(folder, file_name));
    // The agent has this as a default too, for a job that sets the variable anew, but a program's own
    // defaults would hide the agent's.
    const char *options = getenv("ASAN_OPTIONS");
    environment_set(environment, "ASAN_OPTIONS", text_format(ASAN_BEHIND_US ":%s", options ? options : ""));
    return NULL;
}

struct error *environment_keep_r_source(struct environment *environment)
{
    AUTO(text_free) char *folder = NULL;
    struct error *err = environment_find_libraries(&folder);
    if (err)
        return err;
    const char *present = getenv("R_TESTS");
    if (present && strcmp(path_name(present), "keep_source.R") != 0)
        environment_set(environment, "SONDE_R_TESTS", text_copy(present));
    environment_set(environment, "R_TESTS", text_format("%s/keep_source.R", folder));
    return NULL;
}
