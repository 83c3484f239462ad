#include "timing/arguments.h"

#include "timing/timing.h"

#include <getopt.h>
#include <stdlib.h>

static const struct option options[] = {
    {"append", no_argument, NULL, 'a'},
    {"format", required_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {"output-file", required_argument, NULL, 'o'},
    {"portability", no_argument, NULL, 'p'},
    {"quiet", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

struct error *timing_parse_arguments(char **argv, struct timing_arguments *arguments)
{
    *arguments = (struct timing_arguments){getenv("TIME") ?: timing_default_format};
    int count = 0;
    while (argv[count])
        count++;
    bool is_verbose = false;
    for (int letter, word = 1; (letter = getopt_long(count, argv, "+:af:ho:pqvV", options, NULL)) != -1;
         word = optind) {
        if (letter == '?' || letter == ':')
            return error_new(letter == ':' ? "'%s' needs a value"
                                           : "unknown option '%s'; `sonde time --help` lists them",
                             argv[word]);
        arguments->format = letter == 'f'   ? optarg
                            : letter == 'p' ? timing_portable_format
                                            : arguments->format;
        arguments->output = letter == 'o' ? optarg : arguments->output;
        arguments->appends |= letter == 'a';
        arguments->is_quiet |= letter == 'q';
        arguments->wants_help |= letter == 'h';
        arguments->wants_version |= letter == 'V';
        is_verbose |= letter == 'v';
    }
    arguments->format = is_verbose ? timing_verbose_format : arguments->format;
    arguments->is_quiet |= arguments->format == timing_portable_format;
    arguments->command = argv + optind;
    if (!*arguments->command && !arguments->wants_help && !arguments->wants_version)
        return error_new("no command to time; try `sonde time ./program`");
    return NULL;
}
