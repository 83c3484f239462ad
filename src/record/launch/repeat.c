#include "record/launch/repeat.h"

#include "core/alloc.h"
#include "profile/folder/repeats.h"
#include "profile/read.h"
#include "record/launch/ranks/placement.h"
#include "record/launch/supervise.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INPUT_PATIENCE_MS = 50 };

// A supervisor closes the job's descriptors, so each run has one of its own, which leaves this for ours.
struct handover {
    char folder[PATH_MAX], complaint[1024];
    int status; // if the command could not be run; else 0
};

static __attribute__((noreturn)) void run_once(const struct launch_options *options, char **command,
                                               const struct inherited_signals *inherited,
                                               struct handover *handover)
{
    if (inherited->ignores_children)
        (void)signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    struct launch_result result = {0};
    struct error *err = launch_run(options, command, &result, &handover->status);
    if (err || result.trouble)
        (void)snprintf(handover->complaint, sizeof handover->complaint, "%s",
                       (err ? err : result.trouble)->message);
    (void)snprintf(handover->folder, sizeof handover->folder, "%s", result.folder ? result.folder : "");
    launch_result_free(&result);
    _exit(supervise_end_like(result.wait_status));
}

static struct error *check_repeatable(const char *option)
{
    struct placement place = placement_find();
    if (placement_has_company(&place))
        return error_new("a rank cannot be repeated by itself: write `sonde %s %s ...`", option,
                         place.launcher);
    struct stat input;
    struct pollfd pending = {STDIN_FILENO, POLLIN};
    if (fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode) &&
        poll(&pending, 1, INPUT_PATIENCE_MS) > 0 && pending.revents & POLLIN)
        return error_new("`sonde %s` cannot give a pipe's input to every run: redirect it from a file",
                         option);
    return NULL;
}

struct error *repeater_open(const char *option, struct repeater *repeater)
{
    *repeater = (struct repeater){.input_start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    repeater->handover =
        mmap(NULL, sizeof *repeater->handover, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct error *err =
        repeater->handover == MAP_FAILED ? error_from_errno("cannot repeat") : check_repeatable(option);
    if (!err)
        spawn_take_signals(&repeater->inherited);
    return err;
}

void repeater_close(struct repeater *repeater)
{
    if (repeater->handover != MAP_FAILED)
        munmap(repeater->handover, sizeof *repeater->handover);
}

struct error *repeater_run(struct repeater *repeater, const struct launch_options *options, char **command,
                           struct repetition *run, int *status)
{
    struct handover *handover = repeater->handover;
    struct launch_options quiet = *options;
    quiet.is_quiet = true;
    *handover = (struct handover){0};
    lseek(STDIN_FILENO, repeater->input_start, SEEK_SET);
    pid_t parent = getpid(), supervisor = fork();
    if (supervisor == 0) {
        supervise_on_behalf_of(parent);
        run_once(&quiet, command, &repeater->inherited, handover);
    }
    if (supervisor < 0)
        return error_from_errno("cannot start a run");
    struct outcome outcome;
    int interruption = supervise_job(supervisor, NULL, -1, &outcome);
    if (handover->status) {
        *status = handover->status;
        return error_new("%s", handover->complaint);
    }
    *run = (struct repetition){(int)outcome.wait_status, interruption, handover->folder,
                               *handover->complaint ? handover->complaint
                               : *handover->folder  ? NULL
                                                    : "there is no profile"};
    return NULL;
}

struct error *repeat_run(const struct launch_options *options, char **command, struct launch_result *result,
                         int *status)
{
    *status = 125;
    AUTO(repeater_close) struct repeater repeater;
    struct error *err = repeater_open("--repeat N", &repeater);
    if (err)
        return err;
    result->speaks = true;
    for (unsigned number = 1; number <= options->runs && !result->wait_status && !result->trouble; number++) {
        AUTO(text_free) char *output = number > 1 ? repeat_path(result->folder, number) : NULL;
        struct launch_options each = *options;
        each.output = output ? output : options->output;
        struct repetition run = {0};
        if ((err = repeater_run(&repeater, &each, command, &run, status)))
            return err;
        result->wait_status = run.wait_status;
        if (run.trouble)
            result->trouble = error_new("run %u: %s", number, run.trouble);
        if (number == 1 || result->wait_status) {
            text_free(&result->folder);
            result->folder = text_copy(run.folder);
        }
    }
    if (!result->trouble && !options->is_quiet)
        result->trouble = profile_read(result->folder, &result->profile);
    return NULL;
}
