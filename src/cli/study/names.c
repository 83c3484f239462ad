#include "cli/study/names.h"

#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "profile/find.h"
#include "profile/format.h"

#define COUNT "[1-9]*([0-9])"

char *study_name_make(struct shape shape, bool is_weak)
{
    struct buffer name = {0};
    buffer_text(&name, is_weak ? "weak-" : "");
    if (shape.ranks)
        buffer_format(&name, "ranks-%u%s", shape.ranks, shape.threads ? "-" : "");
    if (shape.threads)
        buffer_format(&name, "threads-%u", shape.threads);
    buffer_text(&name, FORMAT_FOLDER_SUFFIX);
    return name.bytes;
}

static uint32_t count_after(const char *name, const char *word)
{
    const char *at = strstr(name, word);
    return at ? (uint32_t)MIN(strtoul(at + strlen(word), NULL, 10), MOST_COUNT) : 0;
}

bool study_name_read(const char *path, struct shape *shape, bool *is_weak)
{
    AUTO(text_free) char *whole = realpath(path, NULL);
    const char *name = path_name(whole ?: path);
    if (!fits_pattern(name, "?(weak-)@(ranks-" COUNT "?(-threads-" COUNT ")|threads-" COUNT
                            ")" FORMAT_FOLDER_SUFFIX))
        return false;
    *shape = (struct shape){count_after(name, "ranks-"), count_after(name, "threads-")};
    *is_weak |= starts_with(name, "weak-");
    return true;
}

bool folder_is_study(const char *path)
{
    AUTO(path_list_free) path_list profiles = {0};
    if (!profiles_find(path, &profiles))
        return false;
    VEC_EACH (profile, &profiles)
        if (!study_name_read(*profile, &(struct shape){0}, &(bool){false}) &&
            strcmp(path_name(*profile), STOPPED_PROFILE_NAME) != 0)
            return false;
    return true;
}
