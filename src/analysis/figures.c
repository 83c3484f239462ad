#include "analysis/figures.h"

#include "analysis/place.h"
#include "core/file.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct figure unknown = {"n/a"};

static struct figure with_unit(double value, int decimals, const char *unit)
{
    struct figure figure = unknown;
    if (isfinite(value))
        (void)snprintf(figure.text, sizeof figure.text, "%.*f%s", decimals, value, unit);
    return figure;
}

struct figure figure_fixed(double value, int decimals)
{
    return with_unit(value, decimals, "");
}

struct figure figure_seconds(double seconds)
{
    return figure_fixed(seconds, seconds > 0 && seconds < 0.0995 ? 3 : 2);
}

struct figure figure_duration(double seconds)
{
    static const char *const units[] = {" s", " ms", " µs", " ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 0.9995 && unit + 1 < COUNT_OF(units); unit++)
        seconds *= 1000;
    return with_unit(seconds, seconds < 9.995 ? 2 : seconds < 99.95, units[unit]);
}

struct figure figure_percent(double percent)
{
    return with_unit(percent, 1, "%");
}

struct figure figure_bytes(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return with_unit(bytes, unit && bytes < 99.95, units[unit]);
}

struct figure figure_count(double count)
{
    struct figure digits = figure_fixed(count, 0), grouped = {0};
    size_t size = 0;
    for (size_t at = 0, length = strlen(digits.text); at < length && size + 2 < sizeof grouped.text; at++) {
        if (at && (length - at) % 3 == 0)
            grouped.text[size++] = ',';
        grouped.text[size++] = digits.text[at];
    }
    return grouped;
}

// Through integers, which is ten times as fast as printf.
void figure_append_exact(struct buffer *out, enum field_type type, double value)
{
    static const struct {
        int decimals;
        double scale;
    } precisions[FIELD_RATIO + 1] = {[FIELD_SECONDS] = {6, 1e6},
                                     [FIELD_PERCENT] = {3, 1e3},
                                     [FIELD_DURATION] = {9, 1e9},
                                     [FIELD_RATIO] = {4, 1e4}};
    int decimals = precisions[type].decimals;
    double scaled = decimals ? value * precisions[type].scale : value;
    if (scaled < 0 || scaled >= 0x1p63) {
        buffer_format(out, "%.*f", decimals, value);
        return;
    }
    uint64_t digits = (uint64_t)llround(scaled);
    for (; decimals && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[32], *start = text + sizeof text;
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place && place == decimals)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    buffer_append(out, start, (size_t)(text + sizeof text - start));
}

void figure_append_argument(struct buffer *out, const char *argument)
{
    if (*argument && !strpbrk(argument, " \t\n'\"\\$`&|;<>()*?[]{}#~!")) {
        buffer_text(out, argument);
        return;
    }
    buffer_text(out, "'");
    for (; *argument; argument++) {
        if (*argument == '\'')
            buffer_text(out, "'\\''");
        else
            buffer_append(out, *argument == '\n' ? " " : argument, 1);
    }
    buffer_text(out, "'");
}

void figure_append_command(struct buffer *out, const struct profile *profile, uint32_t command)
{
    const char *arguments = profile_string(profile, command);
    buffer_text(out, "");
    for (size_t at = 0; at < profile_string_size(profile, command); at += strlen(arguments + at) + 1) {
        buffer_text(out, at ? " " : "");
        figure_append_argument(out, arguments + at);
    }
}

void figure_append_job(struct buffer *out, const struct profile *profile)
{
    enum { MOST_COMMANDS = 4 };
    uint32_t shown[MOST_COMMANDS];
    buffer_text(out, "");
    for (size_t count = 0;; count++) {
        const struct rank *next = NULL;
        for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++) {
            const struct rank *rank = profile_rank(profile, id);
            bool is_new = true;
            for (size_t i = 0; i < count; i++)
                is_new &= shown[i] != rank->command;
            if (is_new && (!next || rank->number < next->number))
                next = rank;
        }
        if (!next)
            return;
        buffer_text(out, count == MOST_COMMANDS ? " : …" : count ? " : " : "");
        if (count == MOST_COMMANDS)
            return;
        figure_append_command(out, profile, shown[count] = next->command);
    }
}

void figure_append_stack(struct buffer *out, const struct profile *profile, uint32_t stack,
                         const char *between)
{
    buffer_text(out, "");
    for (const char *before = ""; stack; before = between, stack = profile_stack(profile, stack)->parent) {
        buffer_text(out, before);
        buffer_text(out, function_name(profile, stack_tip(profile, stack)->function));
    }
}

void figure_append_place(struct buffer *out, const char *path, double line)
{
    const char *name = path ? path_name(path) : "";
    // Every Python package has one, so its folder tells which.
    if (path && name > path && strcmp(name, "__init__.py") == 0)
        for (name--; name > path && name[-1] != '/';)
            name--;
    buffer_text(out, name);
    if (path && line > 0) {
        buffer_text(out, ":");
        figure_append_exact(out, FIELD_INTEGER, line);
    }
}

struct figure figure_signal(uint32_t number)
{
#define NAMED(signal) [signal] = #signal
    static const char *const names[] = {
        NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP), NAMED(SIGABRT),
        NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1), NAMED(SIGSEGV), NAMED(SIGUSR2),
        NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM), NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM),
        NAMED(SIGPROF), NAMED(SIGIO),   NAMED(SIGPWR),  NAMED(SIGSYS),
    };
#undef NAMED
    struct figure name;
    if (number < COUNT_OF(names) && names[number])
        (void)snprintf(name.text, sizeof name.text, "%s", names[number]);
    else
        (void)snprintf(name.text, sizeof name.text, "signal %u", number);
    return name;
}
