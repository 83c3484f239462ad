// Text from a profile may hold any bytes. These make it safe to show, and fit it to a width in columns.
#pragma once

#include "base/glyph.h"
#include "core/buffer.h"

// Appends text with U+FFFD for whatever could command a terminal or reorder its line. A tab is a space.
void glyphs_append(struct buffer *out, const char *text);

// The remaining functions take text that is safe already.
size_t glyphs_width(const char *text);

// The size in bytes of the longest start that is no wider than `width`.
size_t glyphs_prefix(const char *text, size_t width);

enum cut {
    CUT_END,
    CUT_START,
    CUT_NAME, // inner template arguments go first, then outer ones, then outer scopes, then the middle
};

// Shortens text that is wider than `width`, with an ellipsis for what is gone.
void glyphs_fit(struct buffer *text, size_t width, enum cut cut);
