#include "relay/relaunch.h"

#include <stddef.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

void relaunch_under(const char *sonde_path, char **arguments, char **environment)
{
    // A program that was started as `ld.so OPTIONS PROGRAM` no longer has the first two among its arguments.
    if (!getauxval(AT_BASE) || getauxval(AT_SECURE))
        return;
    size_t count = 0;
    while (arguments[count])
        count++;
    const char *words[count + 3];
    words[0] = sonde_path;
    words[1] = "--";
    memcpy((void *)(words + 2), (const void *)arguments, (count + 1) * sizeof *words);
    execve(sonde_path, (char **)words, environment);
}
