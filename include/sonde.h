/* Names sections of a program, so that they are timed and counted. Link with -lsonde.
 *
 *     sonde_begin("stencil");
 *     stencil(grid);
 *     sonde_end("stencil");
 *
 * Regions are recorded under `sonde`, with SONDE_REGIONS set, or after sonde_start; otherwise the calls do
 * nothing. With SONDE_DISABLE defined they compile to nothing, and the library is not needed.
 *
 * Regions nest and recurse, and each thread has its own. A name is copied, so its buffer may be reused.
 * No function here ends the program, changes errno or is a cancellation point, and none may be called from a
 * signal handler. */
#ifndef SONDE_H
#define SONDE_H

#include <stddef.h>

#define SONDE_MESSAGE_BYTES 1024

#ifdef __cplusplus
extern "C" {
#endif

#ifndef SONDE_DISABLE

/* A call that skips the PLT is cheaper while nothing is recorded. */
#if defined(__has_attribute) && !defined(__CUDACC__)
#if __has_attribute(noplt)
#define SONDE_API __attribute__((noplt, visibility("default")))
#endif
#endif
#ifndef SONDE_API
#define SONDE_API __attribute__((visibility("default")))
#endif

SONDE_API void sonde_begin(const char *name);
SONDE_API void sonde_end(const char *name);

/* The region is called "<name> <number>". */
SONDE_API void sonde_begin_numbered(const char *name, long number);
SONDE_API void sonde_end_numbered(const char *name, long number);

/* From outside a parallel region: on the calling thread, and on every other of its OpenMP team. */
SONDE_API void sonde_begin_team(const char *name);
SONDE_API void sonde_end_team(const char *name);

/* For Fortran, whose names have no NUL after them. Trailing blanks are dropped. */
SONDE_API void sonde_begin_padded(const char *name, size_t size);
SONDE_API void sonde_end_padded(const char *name, size_t size);
SONDE_API void sonde_begin_padded_numbered(const char *name, size_t size, long number);
SONDE_API void sonde_end_padded_numbered(const char *name, size_t size, long number);

/* For callers that do not keep the name: sonde_leave takes what sonde_enter returned. */
SONDE_API size_t sonde_enter(const char *name, size_t size);
SONDE_API size_t sonde_enter_numbered(const char *name, long number);
SONDE_API void sonde_leave(size_t depth);

/* Ends the calling thread's innermost region, whatever its name. */
SONDE_API void sonde_end_innermost(void);

/* The rest return 0, or else -1, and then sonde_last_error says why. */

/* Records regions from now on. `counters` is as for `sonde --counters`, or null for times alone. They can be
 * chosen once; those that this machine cannot count are no error, and have no values. */
SONDE_API int sonde_start(const char *counters);

/* A figure of the ended calls of all regions with that name, in all threads: "calls", "total_s", "self_s",
 * "min_s", "mean_s", "max_s", or a counter's label. It is NaN after an error. */
SONDE_API int sonde_read(const char *name, const char *figure, double *value);

/* The table of regions: on stderr, or in a file with tabs between its columns. */
SONDE_API int sonde_print(void);
SONDE_API int sonde_write(const char *path);

/* Why the calling thread's last call of those four failed, or "" if it did not. */
SONDE_API void sonde_last_error(char message[SONDE_MESSAGE_BYTES]);

#else

/* clang-format off */
#define SONDE_EMPTY static __inline__ __attribute__((always_inline, unused))
SONDE_EMPTY void sonde_begin(const char *name) { (void)name; }
SONDE_EMPTY void sonde_end(const char *name) { (void)name; }
SONDE_EMPTY void sonde_begin_numbered(const char *name, long number) { (void)name, (void)number; }
SONDE_EMPTY void sonde_end_numbered(const char *name, long number) { (void)name, (void)number; }
SONDE_EMPTY void sonde_begin_team(const char *name) { (void)name; }
SONDE_EMPTY void sonde_end_team(const char *name) { (void)name; }
SONDE_EMPTY void sonde_begin_padded(const char *name, size_t size) { (void)name, (void)size; }
SONDE_EMPTY void sonde_end_padded(const char *name, size_t size) { (void)name, (void)size; }
SONDE_EMPTY void sonde_begin_padded_numbered(const char *name, size_t size, long number)
{ (void)name, (void)size, (void)number; }
SONDE_EMPTY void sonde_end_padded_numbered(const char *name, size_t size, long number)
{ (void)name, (void)size, (void)number; }
SONDE_EMPTY size_t sonde_enter(const char *name, size_t size) { return (void)name, (void)size, 0; }
SONDE_EMPTY size_t sonde_enter_numbered(const char *name, long number) { return (void)name, (void)number, 0; }
SONDE_EMPTY void sonde_leave(size_t depth) { (void)depth; }
SONDE_EMPTY void sonde_end_innermost(void) {}
SONDE_EMPTY int sonde_start(const char *counters) { return (void)counters, 0; }
SONDE_EMPTY int sonde_read(const char *name, const char *figure, double *value)
{
    *value = __builtin_nan("");
    return (void)name, (void)figure, -1;
}
SONDE_EMPTY int sonde_print(void) { return 0; }
SONDE_EMPTY int sonde_write(const char *path) { return (void)path, 0; }
SONDE_EMPTY void sonde_last_error(char message[SONDE_MESSAGE_BYTES]) { message[0] = 0; }
/* clang-format on */

#endif

/* With COMPUTE_PROFILE=1, starts the log of this rank's work on GPUs. Call it after MPI_Init. */
void compute_profile_filename(void);

#ifdef __cplusplus
}
#endif

#endif
