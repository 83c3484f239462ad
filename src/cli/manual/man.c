#include "cli/manual/parts.h"
#include "core/alloc.h"

#include <string.h>

// Roff would set some characters as typography, which cannot be pasted into a shell. Words between backquotes
// are bold.
static void print_text(const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['"'] = "\\(dq", ['~'] = "\\(ti", ['^'] = "\\(ha"};
    printf("%s", *text == '.' ? "\\&" : "");
    for (bool is_bold = false; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte == '`')
            printf((is_bold = !is_bold) ? "\\fB" : "\\fR");
        else if (byte < COUNT_OF(escapes) && escapes[byte])
            printf("%s", escapes[byte]);
        else
            putchar(byte);
    }
}

PRINTF(2) static void print_after(const char *requests, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO(text_free) char *text = text_vformat(format, arguments);
    va_end(arguments);
    printf("%s", requests);
    print_text(text);
    putchar('\n');
}

void man_synopsis(const struct command *command)
{
    AUTO(text_free) char *synopsis = command_synopsis(command);
    int name_length = (int)(strlen(synopsis) - strlen(command->usage) - 1);
    print_after("", "`%.*s` %s", name_length, synopsis, command->usage);
}

static void print_option(const struct option *option)
{
    const char letter[] = {'`', '-', option->letter, '`', ',', ' ', 0};
    print_after(".TP\n", "%s`--%s`%s%s", option->letter ? letter : "", option->name,
                option->value_name ? " " : "", option->value_name ?: "");
    AUTO(text_free) char *description = option_description(option);
    // Roff joins the lines again, and mandoc wants none over 80 bytes.
    enum { LONG_LINE = 76, BREAK_FROM = 50 };
    char *space = strlen(description) > LONG_LINE ? strchr(description + BREAK_FROM, ' ') : NULL;
    if (space && space[1] != '.')
        *space = '\n';
    print_after("", "%s", description);
}

void man_command(const struct command *command)
{
    print_after(".SS ", "sonde %s", command->name);
    print_after("", "%s", command->summary);
    for (const struct option *option = command_options(command); option->name; option++)
        if (option->help)
            print_option(option);
    printf(".PP\nExamples:\n.PP\n.RS\n.nf\n");
    for (const struct example *example = command->examples; example->line; example++) {
        print_after("", "# %s", example->purpose);
        print_after("", "`%s`", example->line);
    }
    printf(".fi\n.RE\n");
}

// The first command that has a table speaks for all that share it.
void man_statuses(const struct command *command)
{
    AUTO(choices_free) choice_list sharers = {0};
    for (const struct command *const *other = commands; *other; other++)
        if ((*other)->statuses == command->statuses)
            choices_add(&sharers, (*other)->name, NULL);
    if (!sharers.count || strcmp(sharers.items[0].name, command->name) != 0)
        return;
    AUTO(buffer_free) struct buffer names = {0};
    choices_join(&sharers, &names);
    print_after(".SS ", "Of %s", names.bytes);
    for (const struct status *status = command->statuses; status->code; status++) {
        print_after(".TP\n", "`%s`", status->code);
        print_after("", "%s", status->meaning);
    }
}

void man_variables(const struct command *command)
{
    for (const struct option *option = command_options(command); option->name; option++) {
        if (!command->reads_variables || !option->help)
            continue;
        AUTO(text_free) char *variable = option_variable(option);
        print_after("", "`%-28s`--%s", variable, option->name);
    }
}
