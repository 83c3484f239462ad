#include "job/agent/launchers.h"

#include "base/launchers.h"
#include "base/words.h"
#include "channel/launchers.h"
#include "job/agent/agent.h"

#include <elf.h>
#include <string.h>

// Up to its first dot. Sonde takes a closer look.
static bool is_launchers_name(const char *name)
{
    for (const char *known = "|" LAUNCHER_NAMES "|flux|"; known[1];) {
        const char *at = name;
        for (known++; *known == *at && *known != '|'; known++)
            at++;
        if (*known == '|' && (!*at || *at == '.'))
            return true;
        while (*known != '|')
            known++;
    }
    return false;
}

// The arguments that exec was given, or null if the program runs under another name. For a script, the kernel
// has replaced the first with the interpreter, that one's option if it has any, and the script's path.
static char **given_arguments(const char *path)
{
    char **arguments = agent_arguments();
    if (arguments[0] && strcmp(path_name(arguments[0]), path_name(path)) == 0)
        return arguments;
    for (int i = 1; i <= 2 && arguments[i - 1] && arguments[i]; i++)
        if (strcmp(arguments[i], path) == 0)
            return arguments + i;
    return NULL;
}

void launchers_hand_over(char **environment)
{
    const char *path = (const char *)agent_auxiliary(AT_EXECFN);
    // With no base, it was started as `ld.so OPTIONS PROGRAM`, and those options are lost.
    if (!path || !is_launchers_name(path_name(path)) || !agent_auxiliary(AT_BASE))
        return;
    const char *sonde = variable_in(environment, SCRIPT_PROGRAM_VARIABLE "=");
    const char *ledger = variable_in(environment, SCRIPT_LEDGER_VARIABLE "=");
    char **arguments = given_arguments(path);
    if (!sonde || !ledger || *ledger != '/' || !arguments)
        return;
    size_t count = 0;
    while (arguments[count])
        count++;
    const char *words[count + 4];
    words[0] = sonde;
    words[1] = SCRIPT_LAUNCH_WORD;
    words[2] = path;
    memcpy((void *)(words + 3), (const void *)arguments, (count + 1) * sizeof *words);
    SYSCALL(execve, sonde, words, environment);
}

bool launchers_is_go_between(void)
{
    char **arguments = agent_arguments();
    return arguments[0] && arguments[1] && strcmp(arguments[1], SCRIPT_LAUNCH_WORD) == 0;
}
