// Usage: sonde-manual TEMPLATE OUTPUT
// The build's own tool. It copies the template, and puts a part in place of each line that names one.
#include "cli/manual/parts.h"
#include "core/file.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TEMPLATE_BYTES = 1 << 20 };

static const struct part {
    const char *mark;
    void (*print)(const struct command *command);
} parts[] = {
    {"@MAN_SYNOPSES@", man_synopsis},   {"@MAN_COMMANDS@", man_command},   {"@MAN_STATUSES@", man_statuses},
    {"@MAN_VARIABLES@", man_variables}, {"@BASH_COMMANDS@", bash_command}, {"@ZSH_NAMES@", zsh_name},
    {"@ZSH_COMMANDS@", zsh_command},    {"@FISH_COMMANDS@", fish_command},
};

static void print_line(const char *line)
{
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        if (!strstr(line, part->mark))
            continue;
        for (const struct command *const *command = commands; *command; command++)
            part->print(*command);
        return;
    }
    puts(line);
}

static struct error *fill(const char *template_path, const char *output_path)
{
    AUTO(buffer_free) struct buffer text = {0};
    struct error *err = file_read(template_path, MOST_TEMPLATE_BYTES, &text);
    if (err)
        return err;
    if (!freopen(output_path, "w", stdout))
        return error_from_errno("%s", output_path);
    for (char *rest = text.bytes; rest && *rest;)
        print_line(strsep(&rest, "\n"));
    return fflush(stdout) != 0 || ferror(stdout) ? error_from_errno("%s", output_path) : NULL;
}

int main(int argc, char **argv)
{
    AUTO(error_free)
    struct error *err = argc == 3 ? fill(argv[1], argv[2]) : error_new("give a template and an output");
    if (err)
        (void)fprintf(stderr, "sonde-manual: %s\n", err->message);
    return err ? EXIT_FAILURE : 0;
}
