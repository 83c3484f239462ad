// sonde time: a stand-in for GNU time.
#include "cli/command.h"
#include "core/file.h"
#include "timing/arguments.h"
#include "timing/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// For the help alone.
static const struct option options[] = {
    {"format", 'f', OPTION_TEXT, 0, "FORMAT", "as in GNU time; also %{memory}, %{gpu_memory} and %{gpu_use}"},
    {"output", 'o', OPTION_TEXT, 0, "FILE", "write there, and not to stderr"},
    {"append", 'a', OPTION_FLAG, 0, NULL, "add to that file"},
    {"portability", 'p', OPTION_FLAG, 0, NULL, "the three lines of POSIX"},
    {"quiet", 'q', OPTION_FLAG, 0, NULL, "do not say that the command failed"},
    {"verbose", 'v', OPTION_FLAG, 0, NULL, "every figure of GNU time's, one a line"},
    {0},
};

static struct error *time_and_report(const struct timing_arguments *arguments, int *status)
{
    AUTO(fd_close) int file = -1;
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (arguments->appends ? O_APPEND : O_TRUNC);
    if (arguments->output && (file = open(arguments->output, flags, DEFFILEMODE)) < 0)
        return error_from_errno("%s", arguments->output);
    struct timing timing;
    struct error *err = timing_run(arguments->command, arguments->format, &timing);
    if (err)
        return err;
    *status = WIFSIGNALED(timing.wait_status) ? 128 + WTERMSIG(timing.wait_status)
                                              : WEXITSTATUS(timing.wait_status);
    AUTO(buffer_free) struct buffer report = {0};
    if (!arguments->is_quiet)
        timing_format_failure(&timing, &report);
    timing_format(&timing, arguments->format, &report);
    errno = -file_write_all(arguments->output ? file : STDERR_FILENO, report.bytes, report.size);
    return errno ? error_from_errno("cannot write the report") : NULL;
}

static struct error *run_timed(__attribute__((unused)) void *settings, char **argv, int *status)
{
    struct timing_arguments arguments;
    struct error *err = timing_parse_arguments(argv, &arguments);
    *status = err || !(arguments.wants_help || arguments.wants_version) ? EXIT_USAGE : 0;
    if (*status)
        return err ? err : time_and_report(&arguments, status);
    if (arguments.wants_help)
        command_print_help(&time_command);
    else
        printf("sonde time %s\n", SONDE_VERSION);
    return NULL;
}

const struct command time_command = {
    .name = "time",
    .usage = "[OPTIONS] COMMAND [ARGUMENT...]",
    .summary = "Time a command as GNU time does, with no profile.",
    .examples = "  sonde time -v ./app\n"
                "  sonde time -f '%e s, %{memory} KiB in all its processes' make -j8\n",
    .options = options,
    .parses_its_options = true,
    .run = run_timed,
};
