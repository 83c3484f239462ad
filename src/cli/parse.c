#include "cli/parse.h"

#include "cli/values.h"
#include "core/alloc.h"
#include "core/guess.h"

#include <stdlib.h>
#include <string.h>

// An option, and where its value goes.
struct slot {
    const struct option *option;
    void *settings;
    bool is_given;
};

struct parser {
    const struct command *command;
    VEC(struct slot) slots;
    char **next;
};

static void parser_free(struct parser *parser)
{
    vec_free(&parser->slots);
}

static void add_slots(struct parser *parser, const struct option *options, void *settings)
{
    for (; options->name; options++)
        VEC_PUSH(&parser->slots, (struct slot){options, settings});
}

static bool is_named(const struct option *option, const char *name, size_t length)
{
    return strncmp(option->name, name, length) == 0 && !option->name[length];
}

static const struct command *owner_of(const char *name, size_t length)
{
    for (const struct command *const *command = commands; *command; command++)
        for (const struct option *option = command_options(*command); option->name; option++)
            if (option->help && is_named(option, name, length))
                return *command;
    return NULL;
}

static struct error *unknown_option(const struct parser *parser, const char *word)
{
    struct guess guess = guess_for(word + strspn(word, "-"));
    guess.length = strcspn(guess.typed, "=");
    VEC_EACH (slot, &parser->slots)
        if (slot->option->help)
            guess_consider(&guess, slot->option->name);
    const struct command *owner = owner_of(guess.typed, guess.length);
    if (guess.name && (!owner || guess.distance <= 1))
        return guess_offer(&guess, "--", error_new("unknown option '%s'", word));
    if (command_find(guess.typed))
        return error_new("unknown option '%s'; did you mean `sonde %s`?", word, guess.typed);
    if (owner)
        return error_new("'%s' is an option of `sonde %s`, not of `sonde %s`", word, owner->name,
                         parser->command->name);
    return error_new("unknown option '%s'; `sonde help %s` lists the options", word, parser->command->name);
}

// With `--output --quiet`, the value was forgotten.
static bool is_option(const struct parser *parser, const char *word)
{
    VEC_EACH (slot, &parser->slots)
        if (strncmp(word, "--", 2) == 0 && strcmp(slot->option->name, word + 2) == 0)
            return true;
    return false;
}

// `attached` is the value within the option's own word, or null.
static struct error *take_option(struct parser *parser, struct slot *slot, const char *attached)
{
    const struct option *option = slot->option;
    const char *text = attached;
    if (option_takes_value(option)) {
        text = attached ? attached : *parser->next++;
        if (!text || (!parser->command->follows_getopt && (!*text || (!attached && is_option(parser, text)))))
            return error_new("--%s needs a value, as in --%s %s", option->name, option->name,
                             option->value_name);
    } else if (attached && (parser->command->follows_getopt || !*attached)) {
        return error_new("--%s takes no value", option->name);
    }
    slot->is_given = true;
    struct error *err = value_set(option, text ?: option->preset ?: "1", slot->settings);
    return err ? error_wrap(err, "--%s", option->name) : NULL;
}

// Two names of one option do not make its start ambiguous.
static struct error *take_abbreviation(struct parser *parser, const char *word, size_t length,
                                       const char *attached)
{
    struct slot *found = NULL;
    VEC_EACH (slot, &parser->slots) {
        if (strncmp(slot->option->name, word + 2, length) != 0)
            continue;
        if (found && found->option->letter != slot->option->letter)
            return error_new("'%s' could be --%s or --%s", word, found->option->name, slot->option->name);
        found = found ?: slot;
    }
    return found ? take_option(parser, found, attached) : unknown_option(parser, word);
}

static struct error *take_long(struct parser *parser, const char *word)
{
    const char *name = word + 2;
    size_t length = strcspn(name, "=");
    const char *attached = name[length] ? name + length + 1 : NULL;
    VEC_EACH (slot, &parser->slots)
        if (is_named(slot->option, name, length))
            return take_option(parser, slot, attached);
    return parser->command->follows_getopt ? take_abbreviation(parser, word, length, attached)
                                           : unknown_option(parser, word);
}

static struct slot *slot_of_letter(const struct parser *parser, char letter)
{
    VEC_EACH (slot, &parser->slots)
        if (slot->option->letter == letter)
            return slot;
    return NULL;
}

static struct error *take_letters(struct parser *parser, const char *word)
{
    // Read as letters, `-output x` would save in "utput" and run x.
    VEC_EACH (slot, &parser->slots)
        if (!parser->command->follows_getopt && strcmp(slot->option->name, word + 1) == 0)
            return slot->option->takes_one_dash ? take_option(parser, slot, NULL)
                                                : unknown_option(parser, word);
    for (const char *letter = word + 1; *letter; letter++) {
        struct slot *slot = slot_of_letter(parser, *letter);
        if (!slot)
            return unknown_option(parser, word);
        bool has_value = option_takes_value(slot->option);
        struct error *err = take_option(parser, slot, has_value && letter[1] ? letter + 1 : NULL);
        if (err || has_value)
            return err;
    }
    return NULL;
}

static struct error *take_variables(const struct parser *parser, void *settings)
{
    VEC_EACH (slot, &parser->slots) {
        if (slot->is_given || slot->settings != settings)
            continue;
        AUTO(text_free) char *variable = option_variable(slot->option);
        const char *text = getenv(variable);
        struct error *err = text && *text ? value_set(slot->option, text, settings) : NULL;
        if (err)
            return error_wrap(err, "%s", variable);
    }
    return NULL;
}

struct error *parse_words(const struct command *command, char **argv, void *settings,
                          struct common_settings *common)
{
    AUTO(parser_free) struct parser parser = {command, .next = argv + 1};
    add_slots(&parser, command_options(command), settings);
    add_slots(&parser, common_options, common);
    char **operand = argv;
    for (bool takes_options = true; *parser.next;) {
        char *word = *parser.next++;
        struct error *err = NULL;
        if (!takes_options || word[0] != '-' || !word[1]) {
            *operand++ = word;
            takes_options &= operands_of(command, argv[0]) != OPERANDS_JOB;
        } else if (strcmp(word, "--") == 0) {
            takes_options = false;
        } else {
            err = word[1] == '-' ? take_long(&parser, word) : take_letters(&parser, word);
        }
        if (err || common->wants_help || common->wants_version)
            return err;
    }
    *operand = NULL;
    return command->reads_variables ? take_variables(&parser, settings) : NULL;
}
