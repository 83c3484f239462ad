#include "record/collect/launchers.h"

#include "base/launchers.h"
#include "core/file.h"
#include "core/match.h"

#include <string.h>

#define WRAPPERS "env|time|timeout|nice|nohup|stdbuf|taskset|numactl"

static bool is_named(const char *word, const char *pattern)
{
    return word && fits_pattern(path_name(word), pattern);
}

static const char *launcher_at(char *const *words)
{
    if (is_named(words[0], LAUNCHER_PATTERN) || (is_named(words[0], "flux") && is_named(words[1], "run")))
        return words[0];
    // Some are scripts, and are seen behind their interpreter.
    if (is_named(words[0], "@(python*|sh|bash)") && is_named(words[1], LAUNCHER_PATTERN))
        return words[1];
    bool is_module = is_named(words[0], "python*") && is_named(words[1], "-m");
    return is_module && is_named(words[2], "torch.distributed.run") ? "torchrun" : NULL;
}

// A wrapper's own operands are options, numbers and settings.
static bool is_before_command(const char *word)
{
    return is_named(word, "@(" WRAPPERS ")") || strchr("-0123456789", *word) || strchr(word, '=');
}

const char *launcher_in(char *const *command)
{
    while (command[1] && is_before_command(*command))
        command++;
    return launcher_at(command);
}

bool is_launcher_daemon(char *const *command)
{
    return is_named(command[0], "@(" LAUNCHER_DAEMON_NAMES ")");
}
