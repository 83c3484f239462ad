// What sonde exits with, and the words for it in the help and the man page.
#pragma once

enum {
    EXIT_TOO_SLOW = 1, // these two are as with diff and cmp
    EXIT_TROUBLE = 2,
    EXIT_USAGE = 125, // these three as with env, nice and time
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

struct status {
    const char *code; // null ends a table
    const char *meaning;
};

extern const struct status usual_statuses[], run_statuses[], time_statuses[], diff_statuses[],
    scale_statuses[], doctor_statuses[];
