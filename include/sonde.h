/* Names sections of a program, so that they are timed and counted. Link with -lsonde.
 *
 *     sonde_begin("stencil");
 *     stencil(grid);
 *     sonde_end("stencil");
 *
 * Regions nest and recurse, and each thread has its own. A name is copied, so its buffer may be reused.
 * No function here ends the program, and none may be called from a signal handler. */
#ifndef SONDE_H
#define SONDE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void sonde_begin(const char *name);
void sonde_end(const char *name);

/* For a name with no NUL after it. */
void sonde_begin_sized(const char *name, size_t size);
void sonde_end_sized(const char *name, size_t size);

/* Ends the calling thread's innermost region, whatever its name. */
void sonde_end_innermost(void);

#ifdef __cplusplus
}
#endif

#endif
