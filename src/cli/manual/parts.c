#include "cli/manual/parts.h"

#include <string.h>

void each_option(const struct command *command,
                 void (*print)(const struct command *command, const struct option *option))
{
    const struct option *tables[] = {command_options(command), common_options};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct option *option = tables[i]; option->name; option++)
            if (option->help)
                print(command, option);
}

const char *operands_kind(const struct command *command)
{
    static const char *const kinds[] = {[OPERANDS_NONE] = "none",
                                        [OPERANDS_JOB] = "job",
                                        [OPERANDS_PROFILES] = "profile",
                                        [OPERANDS_COMMAND] = "command"};
    return kinds[command->operands];
}

const char *value_kind(const struct option *option)
{
    static const struct {
        const char *value_name, *kind;
    } kinds[] = {{"FILE", "file"}, {"DIR", "folder"}, {"PROFILE", "profile"}, {"LIST", "list"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(option->value_name, kinds[i].value_name) == 0)
            return kinds[i].kind;
    AUTO(choices_free) choice_list choices = option_choices(option);
    return choices.count ? "choice" : "none";
}

void print_escaped(const char *text, const char *special, const char *escape)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? escape : "", *text);
}
