// NVIDIA's own tools refuse to run while another tool is named to the driver. So when the job starts one, our
// probes are taken out of its environment before it looks, and so out of that of the program that it runs.
#include "base/compiler.h"
#include "base/words.h"
#include "channel/gpu.h"

#include <string.h>

// Only glibc has this, and gives a constructor its arguments.
extern void *__libc_stack_end __attribute__((weak));

static bool is_tool(const char *program)
{
    static const char tools[][20] = {"ncu", "nsys", "nvprof", "compute-sanitizer"};
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (strcmp(path_name(program), tools[i]) == 0)
            return true;
    return false;
}

static bool names_probe(const char *variable)
{
    return (text_after(variable, CUDA_PROBE_VARIABLE "=") &&
            !strcmp(path_name(variable), CUDA_PROBE_FILE_NAME)) ||
           (text_after(variable, NVTX_PROBE_VARIABLE "=") &&
            !strcmp(path_name(variable), NVTX_PROBE_FILE_NAME));
}

static __attribute__((constructor)) void step_aside(int count, char **arguments, char **environment)
{
    if (!&__libc_stack_end || count < 1 || !environment || !is_tool(arguments[0]))
        return;
    char **kept = environment;
    for (char **variable = environment; *variable; variable++) {
        char *text = *variable;
        *variable = NULL;
        if (!names_probe(text))
            *kept++ = text;
    }
}
