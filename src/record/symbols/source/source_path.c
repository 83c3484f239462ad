#include "record/symbols/source/source_path.h"

#include "core/alloc.h"
#include "core/buffer.h"
#include "core/file.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void drop_last_part(struct buffer *path)
{
    size_t start = (size_t)(path_name(path->bytes) - path->bytes);
    buffer_truncate(path, start > 1 ? start - 1 : start);
}

static char *normalised(const char *path)
{
    struct buffer out = {0};
    buffer_text(&out, path[0] == '/' ? "/" : "");
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 1 && path[0] == '.')
            continue;
        if (length == 2 && strncmp(path, "..", 2) == 0 && out.size &&
            strcmp(path_name(out.bytes), "..") != 0) {
            drop_last_part(&out);
            continue;
        }
        if (*path_name(out.bytes))
            buffer_text(&out, "/");
        buffer_append(&out, path, length);
    }
    return out.bytes;
}

// After a symbolic link, ".." leads elsewhere than it seems to, as from a build folder linked to scratch.
static bool leads_elsewhere(const char *path, const char *plain)
{
    struct stat real, seeming;
    if (path[0] != '/' || !strstr(path, "/../") || stat(path, &real) != 0)
        return false;
    return stat(plain, &seeming) != 0 || real.st_ino != seeming.st_ino || real.st_dev != seeming.st_dev;
}

char *source_path_join(const char *build_folder, const char *folder, const char *name)
{
    const char *parts[] = {build_folder, folder, name};
    AUTO(buffer_free) struct buffer path = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i][0] == '/')
            buffer_truncate(&path, 0);
        buffer_text(&path, path.size ? "/" : "");
        buffer_text(&path, parts[i]);
    }
    char *plain = normalised(path.bytes);
    char *real = leads_elsewhere(path.bytes, plain) ? realpath(path.bytes, NULL) : NULL;
    if (!real)
        return plain;
    free(plain);
    return real;
}
