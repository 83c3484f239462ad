#include "cli/saved.h"

#include "core/alloc.h"
#include "profile/narrow.h"
#include "profile/read.h"
#include "report/sections.h"

struct error *saved_open(const char *path, const struct selection *selection, struct saved *saved)
{
    *saved = (struct saved){.path = path ? text_copy(path) : NULL};
    struct error *err = path ? NULL : profile_find_newest(".", &saved->path);
    if (!err)
        err = profile_read(saved->path, &saved->profile);
    if (!err && selection->ranks)
        err = profile_keep_ranks(saved->profile, selection->ranks);
    if (!err && selection->ranks)
        err = profile_keep_ranks(saved->profile, selection->ranks);
    if (err)
        return err;
    saved->analysis = analysis_new(saved->profile, selection);
    AUTO(page_close) struct page warnings = page_open(stderr);
    section_problems(&warnings, saved->analysis);
    return analysis_check_selection(saved->analysis);
}

void saved_close(struct saved *saved)
{
    analysis_free(&saved->analysis);
    profile_free(&saved->profile);
    text_free(&saved->path);
}
