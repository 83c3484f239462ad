// A file that appears whole or not at all. One may be open at a time.
#pragma once

#include "core/error.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct output {
    FILE *stream;
    char *path;
    char *draft; // where the bytes go until they are all there; null for a device or a pipe
    mode_t mode; // of the draft
};

// "-" is the standard output, and a link stays a link. Only those may read the file who may read all the
// `profiles` that it is made from, a list that ends in a null. But a file that is replaced keeps its
// permissions if the user has named it.
struct error *output_open(const char *path, bool is_users_name, const char *const *profiles,
                          struct output *output);

// Puts the file in its place, if all of it could be written.
struct error *output_commit(struct output *output);

// Says how to share the file, if nobody else can read it.
void output_tell_if_private(const struct output *output, const char *path);

// All of the above, for a page. It is saved as `path`, or if that is null as `usual_name`, which is then
// told.
typedef void page_writer(FILE *out, const void *subject);
struct error *output_save_page(const char *path, const char *usual_name, const char *const *profiles,
                               page_writer *write_page, const void *subject);

// Removes whatever was not committed, as an interrupt also does.
void output_close(struct output *output);
