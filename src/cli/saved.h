// What the commands that read a saved profile have in common.
#pragma once

#include "analysis/analysis.h"
#include "output/report/views.h"

// The options that fill the member `selection` of a command's `struct settings`. A command that cannot be
// narrowed to a part of a rank takes only RANK_OPTION.
// clang-format off
#define SELECTED(member) offsetof(struct settings, selection.member)
#define RANK_OPTION \
    {"rank", 'r', OPTION_TEXT, SELECTED(ranks), "RANKS", "only these ranks, such as 0,2-7", .check = check_ranks}
#define STRETCH_OPTIONS                                                                                      \
    {"from", 0, OPTION_TEXT, SELECTED(from), "TIME", "only after this time, such as 90 or 1h30m", .check = check_time}, \
    {"to", 0, OPTION_TEXT, SELECTED(to), "TIME", "only before this time", .check = check_time}
#define SELECTION_OPTIONS                                                                                  \
    {"thread", 't', OPTION_TEXT, SELECTED(thread), "TID", "only this thread, or those of this name"},      \
    {"process", 'p', OPTION_TEXT, SELECTED(process), "PID", "only this process, or those of this program"}, \
    {"region", 0, OPTION_TEXT, SELECTED(region), "NAME", "only what happened inside this region"},         \
    RANK_OPTION,                                                                                           \
    STRETCH_OPTIONS
#define OWN_OPTION \
    {"own", 0, OPTION_DIRECTORIES, SELECTED(own_directories), "DIR", "your own source is under DIR; may be repeated"}
// clang-format on

struct error *check_ranks(const char *text);
struct error *check_time(const char *text);

// From the options --json and --csv.
struct error *format_choose(bool json, bool csv, enum format *format);

struct saved {
    char *path;
    struct profile *profile;
    struct analysis *analysis;
};

// Reads `path`, or with null the newest profile here. What could not be read is told on stderr, since a
// part of a profile must not pass for the whole.
struct error *saved_open(const char *path, const struct selection *selection, struct saved *saved);

// The two halves of that. With `gmon_path`, `path` is the program that wrote that file of gprof's.
struct error *saved_read(const char *path, const char *gmon_path, const struct selection *selection,
                         struct saved *saved);
void saved_tell_problems(const struct analysis *analysis);

void saved_close(struct saved *saved);

// A name in this folder for a file that is made from the profile. The caller frees it.
char *saved_output_name(const struct saved *saved, const char *suffix);
