// Secrets are found in two ways: by what stands just before them in the text, and by the options of the
// program that they are given to. Both overwrite them with NULs in a copy, which becomes the output.
#include "record/secrets/argument.h"

#include "core/alloc.h"
#include "record/secrets/secrets.h"

#include <ctype.h>
#include <string.h>

#define MASK "***"
#define BETWEEN "=: \"'\\" // a name and its value
#define SPACES " \t\n"
#define ENDS_COMMAND "\n;&|()`"

enum { LONGEST_OPTION_BYTES = 16, DEEPEST_QUOTING = 4, LONGEST_USER_BYTES = 19 };

void argument_fill(struct argument *argument, struct word text, bool is_code)
{
    argument->size = MIN(text.size, SEARCHED_BYTES);
    argument->is_cut_short = argument->size < text.size;
    argument->is_code = is_code;
    *(char *)mempcpy(argument->text, text.start, argument->size) = 0;
    memcpy(argument->shown, argument->text, argument->size);
}

void argument_hide(struct argument *argument, const char *start, size_t size)
{
    if (size && !(argument->is_code && secret_is_placeholder((struct word){start, size})))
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

// Git's hosts and package indexes also take a token in the user's place, with no password or a dummy one.
void argument_search_url(struct argument *argument, const char *at)
{
    size_t length = strcspn(at, argument->is_code ? "/ \"'" : "/ ");
    const char *colon = memchr(at, ':', length), *end = memrchr(at, '@', length);
    if (!end && colon && argument->is_cut_short && !at[length])
        end = at + length;
    if (!end)
        return;
    bool has_password = colon && colon < end;
    struct word user = {at, (size_t)((has_password ? colon : end) - at)};
    bool is_web = at - argument->text >= 7 && word_matches((struct word){at - 7, 7}, "http://|ttps://");
    bool is_alone = !has_password || colon + 1 == end;
    if ((is_web && is_alone) || user.size > LONGEST_USER_BYTES || word_looks_random(user))
        argument_hide(argument, user.start, user.size);
    if (has_password)
        argument_hide(argument, colon + 1, (size_t)(end - colon - 1));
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
    struct word name = {word, (size_t)(name_end - word)};
    if (!argument->is_code)
        return secret_is_named(name, first) ? value.size : 0;
    // A string may hold several settings, or go on as a sentence.
    bool is_loose = *name_end != '=' || name_end + 1 != at;
    if (!is_loose)
        value.size = strcspn(at, SPACES ";&,");
    return secret_is_named_in_code(name, value, is_loose) ? value.size : 0;
}

static void hide_by_text(struct argument *argument)
{
    const char *word = argument->text; // where the word before or around `at` starts
    for (const char *at = word; *at && at - argument->text <= LONGEST_SHOWN_BYTES;) {
        bool is_first = at == argument->text;
        size_t length = is_first || !isalnum((unsigned char)at[-1]) ? secret_token_length(at) : 0;
        length = length ?: named_length(argument, word, at);
        if (at - argument->text >= 3 && memcmp(at - 3, "://", 3) == 0)
            argument_search_url(argument, at);
        argument_hide(argument, at, length);
        if (!is_first && isspace((unsigned char)at[-1]) && !strchr(BETWEEN, *at))
            word = at;
        at += MAX(length, 1);
    }
}

static void hide_for_taker(struct argument *argument, const struct secret_taker *taker, struct word value)
{
    const char *mark = taker->after ? memchr(value.start, taker->after, value.size) : value.start - 1;
    if (mark)
        argument_hide(argument, mark + 1, (size_t)(value.start + value.size - mark - 1));
}

static void keep_name(struct command *command, struct word word)
{
    size_t size = memchr(word.start, '=', word.size) ? 0 : MIN(word.size, sizeof command->name - 1);
    *(char *)mempcpy(command->name, word.start + word.size - size, size) = 0;
}

static void read_option(struct argument *argument, struct command *command, struct word word)
{
    keep_name(command, word);
    const struct secret_taker *taker = command->taker;
    command->awaits_secret = taker && word_matches(word, taker->parted);
    for (size_t size = 2; taker && size < MIN(word.size, LONGEST_OPTION_BYTES); size++) {
        if (word_matches((struct word){word.start, size}, taker->joined)) {
            hide_for_taker(argument, taker, (struct word){word.start + size, word.size - size});
            return;
        }
    }
}

// The password in Oracle's USER/PASSWORD@DATABASE.
static void hide_logon(struct argument *argument, struct word word)
{
    if (!word_matches(word, "?(userid=|USERID=|target=)+([A-Za-z0-9_#$])/?*"))
        return;
    const char *slash = memchr(word.start, '/', word.size), *end = word.start + word.size;
    end = memrchr(slash, '@', (size_t)(end - slash)) ?: end;
    argument_hide(argument, slash + 1, (size_t)(end - slash - 1));
}

static void read_operand(struct argument *argument, struct command *command, struct word word)
{
    const struct secret_taker *taker = command->taker;
    if (command->has_subcommand) {
        if (!memmem(word.start, word.size, "://", 3)) // the server
            argument_hide(argument, word.start, word.size);
        return;
    }
    if (taker && taker->takes_logon)
        hide_logon(argument, word);
    if (command->sets_names)
        keep_name(command, word);
    command->sets_names |= word_is_listed(word, "set setenv config configure modify");
    command->has_subcommand = taker && taker->subcommand && word_is_listed(word, taker->subcommand);
    if (!command->has_subcommand)
        command->taker = secret_taker_named(word) ?: taker;
}

static void read_word(struct argument *argument, struct command *command, struct word word)
{
    struct command before = *command;
    *command = (struct command){before.taker, before.has_subcommand, before.sets_names};
    struct word name = {before.name, strlen(before.name)};
    bool is_long_option = word.size >= 2 && memcmp(word.start, "--", 2) == 0;
    if (before.awaits_secret && !is_long_option)
        hide_for_taker(argument, before.taker, word);
    else if (!is_long_option && (argument->is_code ? secret_is_named_in_code(name, word, *name.start != '-')
                                                   : secret_is_named(name, word)))
        argument_hide(argument, word.start, word.size);
    else if (word.size && *word.start == '-')
        read_option(argument, command, word);
    else
        read_operand(argument, command, word);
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
    while (at < script.size && script.start + at - argument->text <= LONGEST_SHOWN_BYTES) {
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

void argument_search(struct argument *argument, struct command *command)
{
    struct word whole = {argument->text, argument->size};
    hide_by_text(argument);
    read_word(argument, command, whole);
    read_script(argument, whole, 0);
}

void argument_append(const struct argument *argument, struct buffer *out)
{
    const char *shown = argument->shown;
    size_t at = 0;
    // An argument is not cut inside a character, nor inside a secret.
    for (; at < argument->size; at++) {
        bool goes_on = shown[at] ? (shown[at] & 0xc0) == 0x80 : at && !shown[at - 1];
        if (at >= LONGEST_SHOWN_BYTES && (!goes_on || (shown[at] && at > LONGEST_SHOWN_BYTES + 3)))
            break;
        if (shown[at])
            buffer_append(out, shown + at, 1);
        else if (!goes_on)
            buffer_text(out, MASK);
    }
    buffer_text(out, at < argument->size ? "..." : "");
}

void secrets_mask_command(const char *arguments, size_t size, struct buffer *out)
{
    struct command command = {0};
    struct argument argument;
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(arguments + at, size - at);
        argument_fill(&argument, (struct word){arguments + at, length}, false);
        argument.is_cut_short |= at + length == size;
        argument_search(&argument, &command);
        argument_append(&argument, out);
        buffer_append(out, "", 1);
    }
}
