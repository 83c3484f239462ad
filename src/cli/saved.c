#include "cli/saved.h"

#include "core/alloc.h"
#include "core/file.h"
#include "output/report/summary/sections.h"
#include "profile/find.h"
#include "profile/format.h"
#include "profile/narrow.h"
#include "profile/rank_list.h"
#include "profile/read.h"
#include "record/collect/counts/gmon.h"

#include <stdlib.h>
#include <string.h>

struct error *check_ranks(const char *text)
{
    AUTO(rank_list_free) struct rank_list list = {0};
    return rank_list_parse(&list, text);
}

struct error *check_time(const char *text)
{
    return isfinite(time_parse(text))
               ? NULL
               : error_new("'%s' is not a time since the start, such as 90, 2.5s or 1h30m", text);
}

struct error *format_choose(bool json, bool csv, enum format *format)
{
    *format = json ? FORMAT_JSON : csv ? FORMAT_CSV : FORMAT_TEXT;
    return json && csv ? error_new("choose one of --json and --csv") : NULL;
}

struct error *saved_read(const char *path, const char *gmon_path, const struct selection *selection,
                         struct saved *saved)
{
    *saved = (struct saved){.path = path ? text_copy(path) : NULL};
    struct error *err = path ? NULL : profile_find_newest(".", &saved->path);
    if (!err)
        err = gmon_path ? gmon_read(path, gmon_path, &saved->profile)
                        : (selection_needs_steps(selection) ? profile_read_in_steps
                                                            : profile_read)(saved->path, &saved->profile);
    if (!err && selection->ranks)
        err = profile_keep_ranks(saved->profile, selection->ranks);
    if (err)
        return err;
    saved->analysis = analysis_new(saved->profile, selection);
    return analysis_check_selection(saved->analysis);
}

void saved_tell_problems(const struct analysis *analysis)
{
    AUTO(page_close) struct page warnings = page_open(stderr);
    section_problems(&warnings, analysis);
}

struct error *saved_open(const char *path, const struct selection *selection, struct saved *saved)
{
    struct error *err = saved_read(path, NULL, selection, saved);
    if (!err)
        saved_tell_problems(saved->analysis);
    return err;
}

void saved_close(struct saved *saved)
{
    analysis_free(&saved->analysis);
    profile_free(&saved->profile);
    text_free(&saved->path);
}

char *saved_output_name(const struct saved *saved, const char *suffix)
{
    AUTO(text_free) char *path = realpath(saved->path, NULL);
    const char *name = path_name(path ? path : saved->path), *dot = strrchr(name, '.');
    size_t length = dot && strcmp(dot, FORMAT_FOLDER_SUFFIX) == 0 ? (size_t)(dot - name) : strlen(name);
    return text_format("%.*s%s", (int)length, name, suffix);
}
