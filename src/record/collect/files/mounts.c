#include "record/collect/files/mounts.h"

#include "core/alloc.h"

#include <stdlib.h>
#include <string.h>

// Spaces and the like are written as three octal digits after a backslash.
static char *unescaped(const char *field)
{
    char *text = text_format("%.*s", (int)strcspn(field, " \n"), field), *out = text;
    for (const char *in = text; *in; out++) {
        bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out = (char)(is_escape ? (in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0') : *in);
        in += is_escape ? 4 : 1;
    }
    *out = 0;
    return text;
}

static const char *field_after(const char *field, int count)
{
    for (; count > 0; count--) {
        field += strcspn(field, " \n");
        field += *field == ' ';
    }
    return field;
}

// "ID PARENT MAJOR:MINOR ROOT PATH OPTIONS... - TYPE SOURCE OPTIONS": see proc_pid_mountinfo(5).
void mounts_parse(mount_list *mounts, const char *mountinfo)
{
    size_t known_count = mounts->count;
    for (const char *line = mountinfo, *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *type = memmem(line, (size_t)(end - line), " - ", 3);
        char *minor;
        uint64_t major = strtoul(field_after(line, 2), &minor, 10);
        if (!type || *minor != ':')
            continue;
        struct mount_point mount = {major << 32 | strtoul(minor + 1, NULL, 10)};
        bool is_known = false;
        for (size_t i = 0; i < known_count; i++)
            is_known |= mounts->items[i].device == mount.device;
        if (is_known)
            continue;
        mount.path = unescaped(field_after(line, 4));
        mount.type = unescaped(type + 3);
        VEC_PUSH(mounts, mount);
    }
}

uint32_t mounts_find(const mount_list *mounts, uint64_t device, const char *path)
{
    uint32_t best = 0;
    size_t best_score = 1;
    VEC_EACH (mount, mounts) {
        size_t length = strcmp(mount->path, "/") == 0 ? 0 : strlen(mount->path);
        bool holds = strncmp(path, mount->path, length) == 0 && (path[length] == '/' || !path[length]);
        size_t score = (device && mount->device == device ? SIZE_MAX / 2 : 0) + (holds ? length + 1 : 0);
        // A later mount covers an earlier one.
        if (score >= best_score) {
            best = (uint32_t)(mount - mounts->items) + 1;
            best_score = score;
        }
    }
    return best;
}

void mounts_free(mount_list *mounts)
{
    VEC_EACH (mount, mounts) {
        free(mount->path);
        free(mount->type);
    }
    vec_free(mounts);
}
