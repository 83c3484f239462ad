// R forgets which file a function came from, so the collector is told of each script as R opens it.
#include "job/agent/agent.h"
#include "job/agent/scripts.h"
#include "job/files/files.h"
#include "unwind/r/state.h"

#include <stdio.h>
#include <string.h>

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

// The main script may have any name. R opens it before it has a context, and then only its settings too.
static bool is_script(const struct interpreter *r, const char *path)
{
    bool has_started = *(const uint64_t *)r->facts[R_FACT_CONTEXT] != 0;
    return ends_with(path, ".R") || ends_with(path, ".r") ||
           (!has_started && !ends_with(path, "Renviron") && !ends_with(path, "Renviron.site"));
}

EXPORT FILE *fopen(const char *restrict path, const char *restrict mode)
{
    const struct interpreter *r = scripts_interpreter(INTERPRETER_R);
    if (LIKELY(!r || !extent_holds(r->code, (uint64_t)__builtin_return_address(0))))
        return files_fopen(path, mode);
    FILE *file = files_fopen(path, mode);
    if (file && *mode == 'r' && is_script(r, path))
        scripts_report_file(INTERPRETER_R, path);
    return file;
}
