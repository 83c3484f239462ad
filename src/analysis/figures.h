// Figures as text. What is unknown is "n/a".
#pragma once

#include "analysis/sheet.h"
#include "core/buffer.h"

// Returned by value, so that `figure_bytes(size).text` can be an argument to printf.
struct figure {
    char text[32];
};

struct figure figure_fixed(double value, int decimals);
struct figure figure_seconds(double seconds);  // without the unit
struct figure figure_duration(double seconds); // in the unit that suits it
struct figure figure_percent(double percent);
struct figure figure_bytes(double bytes);
struct figure figure_count(double count);     // 12,345
struct figure figure_signal(uint32_t number); // SIGSEGV

// The whole value of a finite number, for programs to read.
void figure_append_exact(struct buffer *out, enum field_type type, double value);

// One argument, or all a command's, quoted where a shell would need it. The bytes are not yet safe to show.
void figure_append_argument(struct buffer *out, const char *argument);
void figure_append_command(struct buffer *out, const struct profile *profile, uint32_t command);

// The same for the job. Where its ranks' commands differ, the first few are joined as for mpirun: "./a :
// ./b".
void figure_append_job(struct buffer *out, const struct profile *profile);

// A stack's functions, the innermost first. The bytes are not yet safe to show.
void figure_append_stack(struct buffer *out, const struct profile *profile, uint32_t stack,
                         const char *between);

// "name.c:12". The bytes are not yet safe to show.
void figure_append_place(struct buffer *out, const char *path, double line);

static inline const char *plural(double count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}
