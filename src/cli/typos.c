#include "cli/typos.h"

#include "cli/saved.h"
#include "core/alloc.h"
#include "core/file.h"
#include "profile/find.h"
#include "profile/format.h"
#include "record/collect/launchers.h"

#include "core/match.h"
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Takes over the hint, which may be null.
static struct error *add_hint(struct error *err, char *hint)
{
    AUTO(text_free) char *owned = hint;
    return hint ? error_append(err, "; %s", owned) : err;
}

static char *hint_for_file(const char *path, const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return fits_pattern(path, "*" FORMAT_FOLDER_SUFFIX "*(/)")
                   ? text_format("to read that profile, write `sonde report %s`", path)
                   : text_copy("that is a folder");
    if (access(path, X_OK) == 0)
        return strchr(path, '/') ? NULL : text_format("for the one in this folder, write ./%s", path);
    static const struct {
        const char *pattern, *hint;
    } kinds[] = {
        {"*.py", "write `sonde python3 %s`"},
        {"*.[Rr]", "write `sonde Rscript %s`"},
        {"*.sh", "write `sonde bash %s`"},
        {"*.@(c|cc|cpp|cu|[fF]?(90))", "compile %s with -g, and give sonde the program"},
        {"*", "%s is not executable"},
    };
    size_t kind = 0;
    while (!fits_pattern(path, kinds[kind].pattern))
        kind++;
    return text_format(kinds[kind].hint, path);
}

struct error *typo_hint_for_job(const char *program, struct error *err)
{
    struct stat status;
    if (stat(program, &status) == 0)
        return add_hint(err, hint_for_file(program, &status));
    if (fits_pattern(program, "+([[:alnum:]_])=*"))
        return add_hint(err, text_copy("put variables before sonde"));
    if (fits_pattern(program, "*[ |;<>&]*"))
        return add_hint(err, text_copy("remove the quotes around the command, or write `sonde sh -c '...'`"));
    if (fits_pattern(program, "@(record|profile)"))
        return add_hint(err, text_copy("sonde needs no word before the program, as in `sonde ./app`"));
    if (launcher_in((char *[]){(char *)program, NULL}))
        return add_hint(err, text_copy("load its module; `sonde doctor` lists the launchers here"));
    if (command_find(program))
        return add_hint(err,
                        text_format("for sonde's own, write `sonde %s` with the options after it", program));
    if (strchr(program, '/'))
        return err;
    struct guess guess = command_guess(program);
    guess_consider(&guess, "version");
    return guess_offer(&guess, guess.name && command_find(guess.name) ? "sonde " : "sonde --", err);
}

// For `sonde report lines`, `sonde export pprof` and `sonde report --ranks 0-3`.
static char *hint_for_option(const struct command *command, const char *word)
{
    for (const struct option *option = command_options(command); option->name; option++) {
        if (option->help && strcmp(option->name, word) == 0)
            return text_format("did you mean --%s?", word);
        if (option->check == check_ranks && fits_pattern(word, "[0-9]*([-,0-9])"))
            return text_format("did you mean --%s %s?", option->name, word);
        AUTO(choices_free) choice_list choices = option_choices(option);
        VEC_EACH (choice, &choices)
            if (strcmp(choice->name, word) == 0)
                return text_format("did you mean --%s %s?", option->name, word);
    }
    return NULL;
}

static int is_profile(const struct dirent *entry)
{
    return fits_pattern(entry->d_name, "*" FORMAT_FOLDER_SUFFIX);
}

static struct error *offer_nearest_profile(const char *path, struct error *err)
{
    AUTO(text_free) char *folder = text_format("%.*s", (int)(path_name(path) - path), path);
    AUTO(alloc_free) struct dirent **entries = NULL;
    int count = scandir(*folder ? folder : ".", &entries, is_profile, alphasort);
    struct guess guess = guess_for(path_name(path));
    for (int i = count - 1; i >= 0; i--) // of those that are named for their time, the newest
        guess_consider(&guess, entries[i]->d_name);
    guess_offer(&guess, folder, err);
    for (int i = 0; i < count; i++)
        alloc_free(&entries[i]);
    return err;
}

static struct error *explain_path(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return fits_pattern(path, "*.@(html|svg|json)")
                   ? add_hint(err, text_copy("a file to write is named with -o"))
                   : offer_nearest_profile(path, err);
    if (S_ISREG(status.st_mode) && access(path, X_OK) == 0)
        return add_hint(err, text_format("make one with `sonde %s%s`", strchr(path, '/') ? "" : "./", path));
    AUTO(text_free) char *inside = NULL;
    AUTO(error_free) struct error *none = profile_find_newest(path, &inside);
    return none ? err : add_hint(err, text_format("did you mean %s?", inside));
}

struct error *typo_hint_for_operands(const struct command *command, char **operands, struct error *err)
{
    for (; *operands; operands++) {
        char *hint = access(*operands, F_OK) < 0 ? hint_for_option(command, *operands) : NULL;
        if (hint)
            return add_hint(err, hint);
        // An error in reading a profile starts with its path.
        size_t length = strlen(*operands);
        if (strncmp(err->message, *operands, length) == 0 &&
            fits_pattern(err->message + length, "@(: | is not | has no )*"))
            return explain_path(*operands, err);
    }
    return err;
}
