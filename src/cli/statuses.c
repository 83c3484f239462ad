#include "cli/statuses.h"

// clang-format off
#define USAGE_STATUS {"125", "the options or arguments are wrong"}
#define START_STATUSES {"126", "the command cannot be run"}, {"127", "the command was not found"}
// clang-format on

const struct status usual_statuses[] = {
    {"0", "done"},
    {"1", "what was asked for is not there, or cannot be read or written"},
    USAGE_STATUS,
    {0},
};

const struct status run_statuses[] = {
    {"any", "the command's own; if a signal killed it, that signal ends sonde too"},
    USAGE_STATUS,
    START_STATUSES,
    {0},
};

const struct status time_statuses[] = {
    {"any", "the command's own, or 128 plus the signal that killed it"},
    {"125", "the options are wrong, or the file cannot be opened"},
    START_STATUSES,
    {0},
};

const struct status diff_statuses[] = {
    {"0", "done; with --fail-above, the growth is within the limit or the noise"},
    {"1", "the wall time has grown by more than --fail-above allows"},
    {"2", "a file cannot be read or written, or --fail-above cannot judge these runs"},
    USAGE_STATUS,
    {0},
};

const struct status scale_statuses[] = {
    {"0", "done"},
    {"1", "there are not two counts to compare, or a file cannot be written"},
    {"any", "that of the first run that failed; after Ctrl-C, that signal ends sonde too"},
    USAGE_STATUS,
    START_STATUSES,
    {0},
};

const struct status doctor_statuses[] = {
    {"0", "done, even if some checks failed"},
    {"1", "the answer cannot be written"},
    USAGE_STATUS,
    {0},
};
