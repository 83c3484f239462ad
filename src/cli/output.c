#include "cli/output.h"

#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "output/report/page.h"
#include "profile/format.h"

#include <dirent.h>
#include <fnmatch.h>
#include <signal.h>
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

// Which of S_IRGRP and S_IROTH a file of this group may have, so that none read it who cannot read `status`.
static mode_t readers_of(const struct stat *status, gid_t group)
{
    mode_t readers = status->st_mode & (S_IRGRP | S_IROTH);
    if (S_ISDIR(status->st_mode))
        readers &= status->st_mode << 2; // they must also be able to enter it
    return status->st_gid == group || readers == (S_IRGRP | S_IROTH) ? readers : 0;
}

static mode_t readers_of_profile(const char *path, gid_t group)
{
    struct stat status;
    mode_t readers = stat(path, &status) == 0 ? readers_of(&status, group) : 0;
    DIR *folder = readers ? opendir(path) : NULL;
    if (!folder)
        return readers;
    for (const struct dirent *entry; readers && (entry = readdir(folder));)
        if (ends_with(entry->d_name, FORMAT_FILE_SUFFIX))
            readers &=
                fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 ? readers_of(&status, group) : 0;
    closedir(folder);
    return readers;
}

static mode_t mode_from_profiles(int fd, const char *const *profiles)
{
    mode_t mask = umask(0);
    umask(mask);
    struct stat draft;
    mode_t readers = fstat(fd, &draft) == 0 ? S_IRGRP | S_IROTH : 0;
    for (; readers && *profiles; profiles++)
        readers &= readers_of_profile(*profiles, draft.st_gid);
    return (S_IRUSR | S_IWUSR | readers) & ~mask;
}

struct error *output_open(const char *path, bool is_users_name, const char *const *profiles,
                          struct output *output)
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
        if (fd >= 0) {
            output->mode =
                exists && is_users_name ? old.st_mode & ACCESSPERMS : mode_from_profiles(fd, profiles);
            fchmod(fd, output->mode);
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

void output_tell_if_private(const struct output *output, const char *path)
{
    if (output->draft && !(output->mode & (S_IRGRP | S_IROTH)))
        page_tell(STYLE_PLAIN, "Only you can read %s. To share it, run `chmod a+r` on it.", path);
}

struct error *output_save_page(const char *path, const char *usual_name, const char *const *profiles,
                               page_writer *write_page, const void *subject)
{
    AUTO(output_close) struct output output;
    struct error *err = output_open(path ?: usual_name, path != NULL, profiles, &output);
    if (err)
        return err;
    write_page(output.stream, subject);
    if ((err = output_commit(&output)))
        return err;
    if (!path)
        page_tell(STYLE_PLAIN, "Saved %s, for any browser", usual_name);
    output_tell_if_private(&output, path ?: usual_name);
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
