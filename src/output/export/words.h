// The texts and numbers that several formats write.
#pragma once

#include "analysis/analysis.h"
#include "core/buffer.h"

void append_number(struct buffer *out, uint64_t number);

// Appends text that is safe to show, with `stand_in` for each of the characters that a format reserves.
void append_without(struct buffer *out, const char *text, const char *reserved, char stand_in);

// The remaining texts are not yet safe to show.

// "rank 3: app (pid 812)", and "rank 3: worker (tid 815)". A plain run has no rank.
void append_process_title(struct buffer *out, const struct analysis *analysis, uint32_t process);
void append_thread_title(struct buffer *out, const struct analysis *analysis, uint32_t thread);

// Many pieces of text, each made once and found by its number. They may hold NULs.
struct phrases {
    struct buffer text; // append a phrase here, and then call phrases_end
    VEC(size_t) ends;
};

void phrases_end(struct phrases *phrases);
void phrases_free(struct phrases *phrases);

void append_phrase(struct buffer *out, const struct phrases *phrases, size_t index);

// Appends the phrase of each frame of a stack, from its tip up or from its root down. The phrases are by
// frame, and a stack of no frames is given frame 0.
void append_stack(struct buffer *out, const struct profile *profile, const struct phrases *phrases,
                  uint32_t stack, bool is_root_first);
