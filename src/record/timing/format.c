// GNU time's formats. Scripts parse this output, so its labels and its oddities are kept to the letter.
#include "core/match.h"
#include "record/timing/timing.h"

#include <math.h>
#include <stddef.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char timing_default_format[] = "%Uuser %Ssystem %Eelapsed %PCPU (%Xavgtext+%Davgdata %Mmaxresident)k\n"
                                     "%Iinputs+%Ooutputs (%Fmajor+%Rminor)pagefaults %Wswaps";

const char timing_portable_format[] = "real %e\nuser %U\nsys %S";

const char timing_verbose_format[] = "\tCommand being timed: \"%C\"\n"
                                     "\tUser time (seconds): %U\n"
                                     "\tSystem time (seconds): %S\n"
                                     "\tPercent of CPU this job got: %P\n"
                                     "\tElapsed (wall clock) time (h:mm:ss or m:ss): %E\n"
                                     "\tAverage shared text size (kbytes): %X\n"
                                     "\tAverage unshared data size (kbytes): %D\n"
                                     "\tAverage stack size (kbytes): %p\n"
                                     "\tAverage total size (kbytes): %K\n"
                                     "\tMaximum resident set size (kbytes): %M\n"
                                     "\tAverage resident set size (kbytes): %t\n"
                                     "\tMajor (requiring I/O) page faults: %F\n"
                                     "\tMinor (reclaiming a frame) page faults: %R\n"
                                     "\tVoluntary context switches: %w\n"
                                     "\tInvoluntary context switches: %c\n"
                                     "\tSwaps: %W\n"
                                     "\tFile system inputs: %I\n"
                                     "\tFile system outputs: %O\n"
                                     "\tSocket messages sent: %s\n"
                                     "\tSocket messages received: %r\n"
                                     "\tSignals delivered: %k\n"
                                     "\tPage size (bytes): %Z\n"
                                     "\tExit status: %x";

#define USED(member) offsetof(struct rusage, member)

// Linux keeps no integrals of memory, so their means are 0 as they are.
static const struct {
    char letter;
    size_t offset;
} counts[] = {
    {'M', USED(ru_maxrss)}, {'F', USED(ru_majflt)}, {'R', USED(ru_minflt)},   {'W', USED(ru_nswap)},
    {'c', USED(ru_nivcsw)}, {'w', USED(ru_nvcsw)},  {'I', USED(ru_inblock)},  {'O', USED(ru_oublock)},
    {'r', USED(ru_msgrcv)}, {'s', USED(ru_msgsnd)}, {'k', USED(ru_nsignals)}, {'X', USED(ru_ixrss)},
    {'D', USED(ru_idrss)},  {'p', USED(ru_isrss)},  {'t', USED(ru_idrss)},    {'K', USED(ru_idrss)},
};

static const struct {
    const char *name;
    size_t offset;
    const char *unit;
} additions[] = {
    {"{memory}", offsetof(struct watched, memory_kib), ""},
    {"{gpu_memory}", offsetof(struct watched, gpu_memory_kib), ""},
    {"{gpu_use}", offsetof(struct watched, gpu_percent), "%"},
};

static unsigned long hundredths(struct timeval time)
{
    return (unsigned long)(time.tv_sec * 100 + time.tv_usec / 10000);
}

static void append_seconds(struct buffer *out, unsigned long time)
{
    buffer_format(out, "%lu.%02lu", time / 100, time % 100);
}

static void append_clock(struct buffer *out, unsigned long time)
{
    unsigned long seconds = time / 100;
    if (seconds >= 3600)
        buffer_format(out, "%lu:%02lu:%02lu", seconds / 3600, seconds / 60 % 60, seconds % 60);
    else
        buffer_format(out, "%lu:%02lu.%02lu", seconds / 60, seconds % 60, time % 100);
}

static void append_cpu_share(struct buffer *out, const struct timing *timing)
{
    const struct timeval *user = &timing->usage.ru_utime, *system = &timing->usage.ru_stime;
    uint64_t cpu_us = (uint64_t)((user->tv_sec + system->tv_sec) * 1000000 + user->tv_usec + system->tv_usec);
    buffer_format(out, "%ju%%", (uintmax_t)(100 * cpu_us / MAX(timing->wall_us, 1)));
}

// Returns the length of the specifier, or 0 if it is not one of these.
static size_t append_from_tables(struct buffer *out, const struct timing *timing, const char *specifier)
{
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].letter == *specifier) {
            buffer_format(out, "%ld", *(const long *)((const char *)&timing->usage + counts[i].offset));
            return 1;
        }
    for (size_t i = 0; i < COUNT_OF(additions); i++)
        if (starts_with(specifier, additions[i].name)) {
            double value = *(const double *)((const char *)&timing->watched + additions[i].offset);
            buffer_format(out, isnan(value) ? "?" : "%.0f", value);
            buffer_text(out, additions[i].unit);
            return strlen(additions[i].name);
        }
    return 0;
}

// Returns the length of the specifier.
static size_t append_specified(struct buffer *out, const struct timing *timing, const char *specifier)
{
    size_t length = append_from_tables(out, timing, specifier);
    if (length)
        return length;
    switch (*specifier) {
    case 'C':
        for (char **word = timing->command; *word; word++)
            buffer_format(out, "%s%s", word == timing->command ? "" : " ", *word);
        break;
    case 'e':
    case 'E':
        (*specifier == 'e' ? append_seconds : append_clock)(out, timing->wall_us / 10000);
        break;
    case 'U':
    case 'S':
        append_seconds(out, hundredths(*specifier == 'U' ? timing->usage.ru_utime : timing->usage.ru_stime));
        break;
    case 'P':
        append_cpu_share(out, timing);
        break;
    case 'Z':
        buffer_format(out, "%ld", sysconf(_SC_PAGESIZE));
        break;
    case 'x':
        buffer_format(out, "%d", WEXITSTATUS(timing->wait_status));
        break;
    default:
        buffer_format(out, *specifier == '%' ? "%c" : "?%c", *specifier);
    }
    return 1;
}

void timing_format(const struct timing *timing, const char *format, struct buffer *out)
{
    while (*format) {
        char first = *format++;
        if (first == '%' && !*format) {
            buffer_text(out, "?");
            return;
        }
        if (first == '%') {
            format += append_specified(out, timing, format);
        } else if (first == '\\' && *format && strchr("tn\\", *format)) {
            buffer_text(out, *format == 't' ? "\t" : *format == 'n' ? "\n" : "\\");
            format++;
        } else if (first == '\\') {
            buffer_format(out, "?\\%.1s", format);
            format += *format != 0;
        } else {
            buffer_append(out, &first, 1);
        }
    }
    buffer_text(out, "\n");
}

void timing_format_failure(const struct timing *timing, struct buffer *out)
{
    if (WIFSIGNALED(timing->wait_status))
        buffer_format(out, "Command terminated by signal %d\n", WTERMSIG(timing->wait_status));
    else if (WEXITSTATUS(timing->wait_status))
        buffer_format(out, "Command exited with non-zero status %d\n", WEXITSTATUS(timing->wait_status));
}
