// Finds the secrets in the arguments of a command, or in strings of source code that may be such.
#pragma once

#include "core/buffer.h"
#include "record/secrets/secret_words.h"

enum {
    LONGEST_SHOWN_BYTES = 400,
    SEARCHED_BYTES = 4096, // for the end of a secret that starts before the cut
};

struct argument {
    char text[SEARCHED_BYTES + 1];
    char shown[SEARCHED_BYTES + 1]; // the same, with NULs over its secrets
    size_t size;
    bool is_cut_short, is_code;
};

// How far the reading of one command's words has come. It starts as zeros.
struct command {
    const struct secret_taker *taker; // the last that was named, as in `srun mysql`
    bool has_subcommand;              // the taker's
    bool sets_names;                  // as in `aws configure set NAME VALUE`
    bool awaits_secret;               // of the taker's
    char name[64];                    // the end of the word before, if that can name a value
};

void argument_fill(struct argument *argument, struct word text, bool is_code);

// `start` is in its text.
void argument_hide(struct argument *argument, const char *start, size_t size);

// Hides what it finds in the command's next argument.
void argument_search(struct argument *argument, struct command *command);

// Hides the user's token or password, if `at` is just past the :// of a URL in its text.
void argument_search_url(struct argument *argument, const char *at);

// With a mask for each secret, and cut short if it is long.
void argument_append(const struct argument *argument, struct buffer *out);
