// What secrets, and the words that introduce them, look like.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Part of an argument.
struct word {
    const char *start;
    size_t size;
};

// Whether `value` is a secret, given that it is what an option, variable or header called `name` is set to.
bool secret_is_named(struct word name, struct word value);

// The length of the key of a well-known service that `text` starts with, or 0.
size_t secret_token_length(const char *text);

// A program that takes secrets behind options whose names do not tell, such as `-p`.
struct secret_taker {
    const char *programs; // with spaces between them; one that ends in * is a prefix
    const char *joined;   // patterns of the options whose value follows in the same word
    const char *parted;   // those whose value is the next word
    char after;           // if set, only what follows this character in the value is secret
};

// Null unless the word names one.
const struct secret_taker *secret_taker_named(struct word word);

// `patterns` are the shell's extended ones, with bars between them. Null matches nothing.
bool word_matches(struct word word, const char *patterns);
