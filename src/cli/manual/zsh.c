#include "cli/manual/parts.h"
#include "core/alloc.h"

// Between single quotes, inside the brackets of an _arguments specification.
static void print_description(const char *text)
{
    for (; *text; text++)
        if (*text == '\'')
            printf("'\\''");
        else
            print_escaped((char[]){*text, 0}, "[]:\\", "\\");
}

void zsh_name(const struct command *command)
{
    printf("        '%s:", command->name);
    print_description(command->summary);
    printf("'\n");
}

static void print_spelling(const struct option *option, const char *spelling, const char *joiner)
{
    bool has_value = option_takes_value(option);
    printf("        '");
    if (option->type == OPTION_DIRECTORIES)
        putchar('*');
    else if (option->letter)
        printf("(-%c --%s)", option->letter, option->name);
    printf("%s%s[", spelling, has_value ? joiner : "");
    print_description(option->help);
    putchar(']');
    if (has_value) {
        printf(":%s:{_sonde_complete_%s", option->value_name, value_kind(option));
        AUTO(choices_free) choice_list choices = option_choices(option);
        VEC_EACH (choice, &choices)
            printf(" %s", choice->name);
        putchar('}');
    }
    printf("' \\\n");
}

static void print_option(const struct command *command, const struct option *option)
{
    (void)command;
    AUTO(text_free) char *name = text_format("--%s", option->name);
    print_spelling(option, name, "=");
    if (option->letter)
        print_spelling(option, (char[]){'-', option->letter, 0}, "+");
}

void zsh_command(const struct command *command)
{
    bool runs_job = command->operands == OPERANDS_JOB;
    printf("_sonde_command_%s() {\n    _arguments -s -S%s \\\n", command->name, runs_job ? " -A '-*'" : "");
    each_option(command, print_option);
    printf("        '*:%s :{_sonde_complete_%s}'\n}\n\n", runs_job ? ":" : "", operands_kind(command));
}
