// sonde time: a stand-in for GNU time.
#include "cli/command.h"
#include "core/file.h"
#include "record/timing/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct settings {
    const char *format, *output;
    bool appends, is_quiet, is_verbose;
};

#define SETTING(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"format", 'f', OPTION_TEXT, SETTING(format), "FORMAT",
     "as in GNU time; also %{memory}, %{gpu_memory} and %{gpu_use}"},
    {"output", 'o', OPTION_TEXT, SETTING(output), "FILE", "write there, and not to stderr"},
    {"output-file", 'o', OPTION_TEXT, SETTING(output), "FILE"},
    {"append", 'a', OPTION_FLAG, SETTING(appends), NULL, "add to that file"},
    {"portability", 'p', OPTION_PRESET, SETTING(format), NULL, "the three lines of POSIX",
     .preset = timing_portable_format},
    {"quiet", 'q', OPTION_FLAG, SETTING(is_quiet), NULL, "do not say that the command failed"},
    {"verbose", 'v', OPTION_FLAG, SETTING(is_verbose), NULL, "every figure of GNU time's, one a line"},
    {0},
};

static struct error *time_and_report(void *untyped_settings, char **command, int *status)
{
    const struct settings *settings = untyped_settings;
    const char *format =
        settings->is_verbose ? timing_verbose_format : settings->format ?: getenv("TIME") ?: timing_default_format;
    *status = EXIT_USAGE;
    AUTO(fd_close) int file = -1;
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (settings->appends ? O_APPEND : O_TRUNC);
    if (settings->output && (file = open(settings->output, flags, DEFFILEMODE)) < 0)
        return error_from_errno("%s", settings->output);
    struct timing timing;
    struct error *err = timing_run(command, format, &timing);
    if (err)
        return err;
    *status = WIFSIGNALED(timing.wait_status) ? 128 + WTERMSIG(timing.wait_status)
                                              : WEXITSTATUS(timing.wait_status);
    AUTO(buffer_free) struct buffer report = {0};
    if (!settings->is_quiet && format != timing_portable_format)
        timing_format_failure(&timing, &report);
    timing_format(&timing, format, &report);
    errno = -file_write_all(settings->output ? file : STDERR_FILENO, report.bytes, report.size);
    return errno ? error_from_errno("cannot write the report") : NULL;
}

static const struct example examples[] = {
    {"sonde time -v ./app", "time, memory, faults and switches"},
    {"sonde time -f '%e s, %{memory} KiB' ./app", "the peak memory of all its processes together"},
    {0},
};

const struct command time_command = {
    .name = "time",
    .usage = "[OPTIONS] COMMAND [ARGUMENT...]",
    .summary = "Time a command as GNU time does, with no profile.",
    .examples = examples,
    .statuses = time_statuses,
    .operands = OPERANDS_JOB,
    .options = options,
    .follows_getopt = true,
    .settings_size = sizeof(struct settings),
    .run = time_and_report,
};
