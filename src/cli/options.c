#include "cli/options.h"

#include "base/distance.h"
#include "core/alloc.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 26 };

struct parser {
    const struct option *options;
    void *settings;
    char **next;
    uint64_t given; // a bit for each option
};

static struct error *unknown_option(const struct option *options, const char *word)
{
    const char *typed = word + strspn(word, "-");
    size_t length = strcspn(typed, "=");
    const char *nearest = "help";
    size_t least = edit_distance(typed, length, nearest);
    for (const struct option *option = options; option->name; option++) {
        bool is_start = length > 1 && strncmp(option->name, typed, length) == 0;
        size_t distance = is_start ? 0 : edit_distance(typed, length, option->name);
        if (distance < least && option->help) {
            least = distance;
            nearest = option->name;
        }
    }
    if (least > length / 2)
        return error_new("unknown option '%s'", word);
    return error_new("unknown option '%s'; did you mean --%s?", word, nearest);
}

static struct error *set_number(const struct option *option, const char *text, uint32_t *number)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < option->least || value > option->most)
        return error_new("'%s' is not a whole number from %u to %u", text, option->least, option->most);
    *number = (uint32_t)value;
    return NULL;
}

// A compiler records a path as it was given, so the directory is kept both with and without its links.
// An absolute one need not exist: the profile may come from another machine.
static struct error *add_directory(const char *path, struct buffer *directories)
{
    AUTO(text_free) char *real = realpath(path, NULL);
    if (!real && *path != '/')
        return error_from_errno("'%s'", path);
    if (real)
        buffer_append(directories, real, strlen(real) + 1);
    if (*path == '/' && (!real || strcmp(real, path) != 0))
        buffer_append(directories, path, strlen(path) + 1);
    return NULL;
}

static struct error *set_value(const struct option *option, const char *text, void *settings)
{
    void *value = (char *)settings + option->offset;
    switch (option->type) {
    case OPTION_FLAG:
        if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
            return error_new("'%s' is neither 0 nor 1", text);
        *(bool *)value = *text == '1';
        return NULL;
    case OPTION_NUMBER:
        return set_number(option, text, value);
    case OPTION_DIRECTORIES:
        return add_directory(text, value);
    default:
        *(const char **)value = text;
        return NULL;
    }
}

// `attached` is the value within the option's own word, or null.
static struct error *take_option(struct parser *parser, const struct option *option, const char *attached)
{
    const char *text = attached ? attached : option->type == OPTION_FLAG ? "1" : *parser->next++;
    if (!text || !*text)
        return error_new("--%s needs a value", option->name);
    parser->given |= 1ULL << (option - parser->options);
    struct error *err = set_value(option, text, parser->settings);
    return err ? error_wrap(err, "--%s", option->name) : NULL;
}

static struct error *take_long(struct parser *parser, const char *word)
{
    const char *name = word + 2;
    size_t length = strcspn(name, "=");
    for (const struct option *option = parser->options; option->name; option++)
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0)
            return take_option(parser, option, name[length] ? name + length + 1 : NULL);
    return unknown_option(parser->options, word);
}

static struct error *take_letters(struct parser *parser, const char *word)
{
    for (const struct option *option = parser->options; option->name; option++)
        if (option->takes_one_dash && strcmp(option->name, word + 1) == 0)
            return take_option(parser, option, NULL);
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option *option = parser->options;
        while (option->name && option->letter != *letter)
            option++;
        if (!option->name)
            return unknown_option(parser->options, word);
        bool has_value = option->type != OPTION_FLAG;
        struct error *err = take_option(parser, option, has_value && letter[1] ? letter + 1 : NULL);
        if (err || has_value)
            return err;
    }
    return NULL;
}

static struct error *take_variables(const struct parser *parser)
{
    for (const struct option *option = parser->options; option->name; option++) {
        AUTO(text_free) char *variable = text_format("SONDE_%s", option->name);
        for (char *at = variable; *at; at++)
            *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
        const char *text = getenv(variable);
        if (!text || !*text || parser->given & 1ULL << (option - parser->options))
            continue;
        struct error *err = set_value(option, text, parser->settings);
        if (err)
            return error_wrap(err, "%s", variable);
    }
    return NULL;
}

struct error *options_parse(const struct option *options, bool wraps_command, char **argv, void *settings,
                            bool *wants_help)
{
    struct parser parser = {options, settings, argv + 1};
    char **operand = argv;
    for (bool takes_options = true; *parser.next;) {
        char *word = *parser.next++;
        struct error *err = NULL;
        if (!takes_options || word[0] != '-' || !word[1]) {
            *operand++ = word;
            takes_options &= !wraps_command;
        } else if (strcmp(word, "--") == 0) {
            takes_options = false;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            *wants_help = true;
            return NULL;
        } else {
            err = word[1] == '-' ? take_long(&parser, word) : take_letters(&parser, word);
        }
        if (err)
            return err;
    }
    *operand = NULL;
    return wraps_command ? take_variables(&parser) : NULL;
}

void options_describe(const struct option *options, FILE *out)
{
    for (const struct option *option = options; option->name; option++) {
        if (!option->help)
            continue;
        const char letter[] = {'-', option->letter, ',', 0};
        AUTO(text_free)
        char *spelling = text_format("  %3s --%s %s", option->letter ? letter : "", option->name,
                                     option->value_name ? option->value_name : "");
        (void)fprintf(out, "%-*s %s\n", HELP_COLUMN - 1, spelling, option->help);
    }
}

// `value` is null for a flag.
static void spell(struct buffer *words, const struct option *option, const char *value)
{
    buffer_format(words, "--%s=%s", option->name, value ? value : "1");
    buffer_append(words, "", 1);
}

void options_spell(const struct option *options, const void *settings, struct buffer *words)
{
    for (const struct option *option = options; option->name; option++) {
        const void *value = (const char *)settings + option->offset;
        if (option->type == OPTION_FLAG && *(const bool *)value) {
            spell(words, option, NULL);
        } else if (option->type == OPTION_NUMBER && *(const uint32_t *)value) {
            AUTO(text_free) char *number = text_format("%u", *(const uint32_t *)value);
            spell(words, option, number);
        } else if (option->type == OPTION_TEXT && *(const char *const *)value) {
            spell(words, option, *(const char *const *)value);
        } else if (option->type == OPTION_DIRECTORIES) {
            const struct buffer *list = value;
            for (size_t at = 0; at < list->size; at += strlen(list->bytes + at) + 1)
                spell(words, option, list->bytes + at);
        }
    }
}
