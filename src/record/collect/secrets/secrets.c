// Secrets are found in two ways: by what stands just before them in the text, and by the options of the
// program that they are given to. Both overwrite them with NULs in a copy, which becomes the output.
#include "record/collect/secrets/secrets.h"

#include "core/alloc.h"
#include "record/collect/secrets/secret_words.h"

#include <ctype.h>
#include <string.h>

#define MASK "***"
#define BETWEEN "=: \"'\\" // a name and its value
#define SPACES " \t\n"
#define ENDS_COMMAND "\n;&|()`"

enum {
    LONGEST_ARGUMENT_BYTES = 400,
    SEARCHED_BYTES = 4096, // for the end of a secret that starts before the cut
    LONGEST_OPTION_BYTES = 16,
    DEEPEST_QUOTING = 4,
};

struct argument {
    char text[SEARCHED_BYTES + 1], shown[SEARCHED_BYTES + 1];
    size_t size;
    bool is_cut_short;
};

// How far the reading of one command's words has come.
struct command {
    const struct secret_taker *taker; // the last that was named, as in `srun mysql`
    bool awaits_secret;               // of the taker's
    char option[64];                  // the end of the word before, if that was one
};

static void hide(struct argument *argument, const char *start, size_t size)
{
    memset(argument->shown + (start - argument->text), 0, size);
}

// The length of a shell's word, which ends at one of `stops` that is not quoted or escaped.
static size_t word_length(struct word text, const char *stops)
{
    size_t at = 0;
    for (char quote = 0; at < text.size && (quote || !strchr(stops, text.start[at])); at++) {
        char letter = text.start[at];
        if (letter == '\\' && quote != '\'')
            at++;
        else if (quote ? letter == quote : letter == '"' || letter == '\'')
            quote = quote ? '\0' : letter;
    }
    return MIN(at, text.size);
}

// The password in scheme://user:password@host.
static size_t url_password_length(const struct argument *argument, const char *word, const char *at)
{
    const char *scheme_end = at > word && at[-1] == ':' ? memmem(word, (size_t)(at - word), "://", 3) : NULL;
    if (!scheme_end || strcspn(scheme_end + 3, "/ ") < (size_t)(at - scheme_end - 3))
        return 0;
    size_t length = strcspn(at, "/ ");
    const char *host = memrchr(at, '@', length);
    if (host)
        return (size_t)(host - at);
    return argument->is_cut_short && !at[length] ? length : 0;
}

// How far a value goes, by what introduces it. `name_end` is where its name stops.
static size_t value_length(const char *name_end, const char *value, bool is_whole_argument)
{
    if (value[-1] == '"' || value[-1] == '\'')
        return strcspn(value, (char[]){value[-1], 0});
    if (*name_end == '=' && is_whole_argument)
        return strlen(value);
    if (*name_end == ':')
        return strcspn(value, "\n\"',");
    // A quote that is never closed ends a string that the word lies in.
    struct word rest = {value, strlen(value)};
    size_t length = word_length(rest, SPACES ";&|"), unquoted = strcspn(value, "\"'");
    bool is_closing =
        unquoted < length && (!value[unquoted + 1] || strchr(SPACES ";&|", value[unquoted + 1]));
    return is_closing ? unquoted : length;
}

// The secret in NAME=VALUE, NAME: VALUE or Bearer VALUE, if `at` is the start of the value.
static size_t named_length(const struct argument *argument, const char *word, const char *at)
{
    const char *name_end = at;
    while (name_end > word && strchr(BETWEEN, name_end[-1]))
        name_end--;
    if (name_end == at || strchr(BETWEEN, *at))
        return 0;
    if (name_end + strcspn(name_end, "=:") >= at && strncasecmp(word, "bearer ", strlen("bearer ")) != 0)
        return 0;
    bool is_whole_argument = word == argument->text;
    struct word value = {at, value_length(name_end, at, is_whole_argument)};
    // In `--wrap=PASS=2 ./app`, the first word tells whether it is innocent.
    struct word first = {at, strcspn(at, SPACES ";&|\"'")};
    return secret_is_named((struct word){word, (size_t)(name_end - word)}, first) ? value.size : 0;
}

static void hide_by_text(struct argument *argument)
{
    const char *word = argument->text; // where the word before or around `at` starts
    for (const char *at = word; *at && at - argument->text <= LONGEST_ARGUMENT_BYTES;) {
        bool is_first = at == argument->text;
        size_t length = is_first || !isalnum((unsigned char)at[-1]) ? secret_token_length(at) : 0;
        length = length ?: named_length(argument, word, at);
        length = length ?: url_password_length(argument, word, at);
        hide(argument, at, length);
        if (!is_first && isspace((unsigned char)at[-1]) && !strchr(BETWEEN, *at))
            word = at;
        at += MAX(length, 1);
    }
}

static void hide_for_taker(struct argument *argument, const struct secret_taker *taker, struct word value)
{
    const char *mark = taker->after ? memchr(value.start, taker->after, value.size) : value.start - 1;
    if (mark)
        hide(argument, mark + 1, (size_t)(value.start + value.size - mark - 1));
}

static void read_option(struct argument *argument, struct command *command, struct word word)
{
    if (!memchr(word.start, '=', word.size)) {
        size_t size = MIN(word.size, sizeof command->option - 1);
        *(char *)mempcpy(command->option, word.start + word.size - size, size) = 0;
    }
    const struct secret_taker *taker = command->taker;
    command->awaits_secret = taker && word_matches(word, taker->parted);
    for (size_t size = 2; taker && size < MIN(word.size, LONGEST_OPTION_BYTES); size++) {
        if (word_matches((struct word){word.start, size}, taker->joined)) {
            hide_for_taker(argument, taker, (struct word){word.start + size, word.size - size});
            return;
        }
    }
}

static void read_word(struct argument *argument, struct command *command, struct word word)
{
    struct command before = *command;
    *command = (struct command){before.taker};
    bool is_long_option = word.size >= 2 && memcmp(word.start, "--", 2) == 0;
    if (before.awaits_secret && !is_long_option)
        hide_for_taker(argument, before.taker, word);
    else if (!is_long_option && secret_is_named((struct word){before.option, strlen(before.option)}, word))
        hide(argument, word.start, word.size);
    else if (word.size && *word.start == '-')
        read_option(argument, command, word);
    else
        command->taker = secret_taker_named(word) ?: before.taker;
}

static struct word without_quotes(struct word word)
{
    bool is_quoted = word.size >= 2 && strchr("\"'", *word.start) && word.start[word.size - 1] == *word.start;
    return is_quoted ? (struct word){word.start + 1, word.size - 2} : word;
}

// A word with spaces may be a script, as for `sh -c`, `ssh` or `sbatch --wrap=`.
static void read_script(struct argument *argument, struct word script, int depth)
{
    if (depth > DEEPEST_QUOTING || strcspn(script.start, SPACES) >= script.size)
        return;
    size_t at = *script.start == '-' ? strcspn(script.start, "=" SPACES) : 0;
    at = at && script.start[at] == '=' ? at + 1 : 0;
    struct command command = {0};
    while (at < script.size && script.start + at - argument->text <= LONGEST_ARGUMENT_BYTES) {
        struct word word = {script.start + at, script.size - at};
        word.size = word_length(word, SPACES ENDS_COMMAND);
        if (word.size) {
            read_word(argument, &command, without_quotes(word));
            read_script(argument, without_quotes(word), depth + 1);
        } else if (strchr(ENDS_COMMAND, *word.start)) {
            command = (struct command){0};
        }
        at += MAX(word.size, 1);
    }
}

static void append_shown(const struct argument *argument, struct buffer *out)
{
    const char *shown = argument->shown;
    size_t at = 0;
    // An argument is not cut inside a character, nor inside a secret.
    for (; at < argument->size; at++) {
        bool goes_on = shown[at] ? (shown[at] & 0xc0) == 0x80 : at && !shown[at - 1];
        if (at >= LONGEST_ARGUMENT_BYTES && (!goes_on || (shown[at] && at > LONGEST_ARGUMENT_BYTES + 3)))
            break;
        if (shown[at])
            buffer_append(out, shown + at, 1);
        else if (!goes_on)
            buffer_text(out, MASK);
    }
    buffer_text(out, at < argument->size ? "..." : "");
    buffer_append(out, "", 1);
}

void secrets_mask_command(const char *arguments, size_t size, struct buffer *out)
{
    struct command command = {0};
    struct argument argument;
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(arguments + at, size - at);
        argument.size = MIN(length, SEARCHED_BYTES);
        argument.is_cut_short = at + argument.size == size || argument.size < length;
        *(char *)mempcpy(argument.text, arguments + at, argument.size) = 0;
        memcpy(argument.shown, argument.text, argument.size);

        struct word whole = {argument.text, argument.size};
        hide_by_text(&argument);
        read_word(&argument, &command, whole);
        read_script(&argument, whole, 0);
        append_shown(&argument, out);
    }
}
