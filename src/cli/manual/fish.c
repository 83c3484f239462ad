#include "cli/manual/parts.h"

static void print_description(const char *text)
{
    printf(" -d '");
    print_escaped(text, "'\\", "\\");
    printf("'\n");
}

static void print_option(const struct command *command, const struct option *option)
{
    printf("complete -c sonde -n '__sonde_takes_options_of %s' -l %s", command->name, option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (option_takes_value(option)) {
        printf(" -x -a '(__sonde_complete_%s", value_kind(option));
        AUTO(choices_free) choice_list choices = option_choices(option);
        VEC_EACH (choice, &choices)
            printf(" %s", choice->name);
        printf(")'");
    }
    print_description(option->help);
}

static void print_if_valued(const struct command *command, const struct option *option)
{
    (void)command;
    if (option_takes_value(option))
        printf(option->letter ? " --%s -%c" : " --%s", option->name, option->letter);
}

void fish_command(const struct command *command)
{
    printf("\nset -g __sonde_operands_%s %s\nset -g __sonde_valued_%s", command->name, operands_kind(command),
           command->name);
    each_option(command, print_if_valued);
    printf("\ncomplete -c sonde -n __sonde_takes_command -a %s", command->name);
    print_description(command->summary);
    each_option(command, print_option);
}
