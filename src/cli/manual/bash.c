#include "cli/manual/parts.h"

static void print_name(const struct command *command, const struct option *option)
{
    (void)command;
    printf(" --%s", option->name);
}

static void print_value(const struct command *command, const struct option *option)
{
    if (!option_takes_value(option))
        return;
    printf("    '%s --%s'", command->name, option->name);
    if (option->letter)
        printf(" | '%s -%c'", command->name, option->letter);
    printf(") kind=%s words='", value_kind(option));
    AUTO(choices_free) choice_list choices = option_choices(option);
    VEC_EACH (choice, &choices)
        printf(" %s", choice->name);
    printf("' ;;\n");
}

// Arms of a `case`.
void bash_command(const struct command *command)
{
    if (command == commands[0]) {
        printf("    'all commands') kind=choice words='");
        for (const struct command *const *other = commands; *other; other++)
            printf(" %s", (*other)->name);
        printf("' ;;\n");
    }
    printf("    %s) kind=%s words='", command->name, operands_kind(command));
    each_option(command, print_name);
    printf("' ;;\n");
    each_option(command, print_value);
}
