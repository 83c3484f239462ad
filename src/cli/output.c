#include "cli/output.h"

#include "core/alloc.h"
#include "core/file.h"
#include "profile/format.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *volatile open_draft;

static void remove_draft_and_die(int signo)
{
    if (open_draft)
        unlink(open_draft);
    (void)signal(signo, SIG_DFL);
    (void)raise(signo);
}

static void guard_draft(const char *draft)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    open_draft = draft;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], remove_draft_and_die) == SIG_IGN)
            (void)signal(endings[i], SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

struct error *output_open(const char *path, struct output *output)
{
    *output = (struct output){.path = realpath(path, NULL) ?: text_copy(path)};
    if (fnmatch(FORMAT_FILE_PATTERN, path_name(output->path), 0) == 0)
        return error_new("%s is the name of a part of a profile; choose another", path);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (strcmp(path, "-") == 0) {
        output->stream = fdopen(dup(STDOUT_FILENO), "w");
    } else if (exists && !S_ISREG(old.st_mode)) {
        output->stream = fopen(path, "we");
    } else if (!exists || access(path, W_OK) == 0) {
        output->draft =
            text_format("%.*s.sonde-XXXXXX", (int)(path_name(output->path) - output->path), output->path);
        guard_draft(output->draft);
        int fd = mkstemp(output->draft);
        mode_t mask = umask(0);
        umask(mask);
        if (fd >= 0) {
            fchmod(fd, exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
            output->stream = fdopen(fd, "w");
        }
    }
    return output->stream ? NULL : error_from_errno("cannot write %s", path);
}

struct error *output_commit(struct output *output)
{
    bool has_failed = ferror(output->stream);
    has_failed |= fclose(output->stream) != 0;
    output->stream = NULL;
    if (has_failed || (output->draft && rename(output->draft, output->path) < 0))
        return error_from_errno("cannot write %s", output->path);
    return NULL;
}

void output_close(struct output *output)
{
    if (output->stream)
        (void)fclose(output->stream);
    if (output->draft)
        unlink(output->draft);
    open_draft = NULL;
    text_free(&output->draft);
    text_free(&output->path);
}
