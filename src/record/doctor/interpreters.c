// The Pythons and Rs in PATH. Each runs a short loop under the agent, which must find the loop on its stack.
#include "core/alloc.h"
#include "record/collect/naming/scripts.h"
#include "record/doctor/checks.h"
#include "record/doctor/trial.h"

#include "core/match.h"
#include <stdlib.h>
#include <sys/wait.h>

// Each prints its version and where it is installed. None reads the user's start-up files.
static char python_script[] =
    "import sys\n"
    "def spin():\n"
    "    for i in range(4000000): pass\n"
    "spin()\n"
    "print('%d.%d.%d' % sys.version_info[:3] + 't' * ('t' in getattr(sys, 'abiflags', '')))\n"
    "print(sys.executable)";
static char r_script[] = "spin <- function() for (i in 1:4000000) i; spin(); "
                         "writeLines(c(format(getRversion()), R.home()))";

static void judge(const struct trial *trial, enum interpreter_kind kind, struct verdict *verdict,
                  struct answer *answer)
{
    const char *other =
        answer_text(answer, "for script lines, load a usual build of %s", scripts_known_versions(kind));
    if (!trial->samples) {
        verdict->detail = "it got no sample";
        verdict->remedy = "if sampling works, it is linked statically: use another build";
    } else if (!trial->interpreters[kind].is_known) {
        verdict->detail = trial->interpreters[kind].is_loaded ? "sonde does not know this version or build"
                                                              : "sonde does not know this interpreter";
        verdict->remedy = other;
    } else if (!trial->interpreters[kind].was_walked) {
        verdict->detail = "its frames could not be read";
        verdict->remedy = "they need process_vm_readv, as ptrace does";
    } else {
        verdict->works = true;
        verdict->detail = "frames are walked";
    }
}

static void try_interpreter(const struct check *check, enum interpreter_kind kind, char **command,
                            struct answer *answer)
{
    AUTO(trial_free) struct trial trial;
    trial_start(&trial, command);
    trial_finish(&trial);
    // A version manager such as pyenv has a stub for each name, and most do nothing but complain.
    if (trial.wait_status == W_EXITCODE(127, 0))
        return;
    AUTO(text_free) char *home = realpath(trial.lines[1], NULL);
    struct verdict verdict = {check->subject, .item = home ? trial.lines[0] : NULL,
                              .extra = home ?: check->operand};
    if (trial_went_well(&trial, &verdict, answer))
        judge(&trial, kind, &verdict, answer);
    else if (trial.wait_status || trial.unstarted)
        verdict.remedy = "see whether it runs without sonde";
    answer_add(answer, verdict);
}

static void try_python(const struct check *check, struct answer *answer)
{
    char *command[] = {(char *)check->operand, "-B", "-S", "-c", python_script, NULL};
    try_interpreter(check, INTERPRETER_PYTHON, command, answer);
}

static void try_r(const struct check *check, struct answer *answer)
{
    char *command[] = {(char *)check->operand, "--vanilla", "--default-packages=NULL", "-e", r_script, NULL};
    try_interpreter(check, INTERPRETER_R, command, answer);
}

static bool is_python(const char *name)
{
    return fits_pattern(name, "python?(3?(.+([0-9])?(t)))");
}

static bool is_r(const char *name)
{
    return fits_pattern(name, "Rscript");
}

static void try_each(const struct check *check, bool (*is_wanted)(const char *name), check_function *try,
                     struct answer *answer)
{
    AUTO(paths_free) path_list programs = paths_of_programs(is_wanted);
    paths_drop_links(&programs);
    checks_branch(check, try, &programs, answer);
    if (!answer->verdicts.count)
        answer_add(answer,
                   (struct verdict){check->subject, false,
                                    programs.count ? "none of those in PATH starts" : "none is in PATH",
                                    answer_text(answer, "if you use %s, load its module", check->subject)});
}

void check_python(const struct check *check, struct answer *answer)
{
    try_each(check, is_python, try_python, answer);
}

void check_r(const struct check *check, struct answer *answer)
{
    try_each(check, is_r, try_r, answer);
}
