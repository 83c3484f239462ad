// Turns rows into the bytes of one profile file. It does no I/O.
#pragma once

#include "core/buffer.h"
#include "profile/profile.h"

struct writer;

// Rows refer to `profile`'s definitions. Several writers may share one profile: each writes a definition
// when its own rows first need it.
struct writer *writer_new(const struct profile *profile);
void writer_free(struct writer **writer);

// Writes a fact.
void writer_add(struct writer *writer, enum row_kind kind, const void *row);

// Writes a definition although no fact may need it. False if it was written before.
bool writer_define(struct writer *writer, enum row_kind kind, uint32_t id);

bool writer_has(struct writer *writer, enum row_kind kind, uint32_t id);

// Appends to `out` the bytes for all that came since the last call.
void writer_take(struct writer *writer, struct buffer *out);
