// What secrets, and the words that introduce them, look like.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Part of an argument, or of a line of source.
struct word {
    const char *start;
    size_t size;
};

// Whether `value` is a secret, given that it is what an option, variable or header called `name` is set to.
bool secret_is_named(struct word name, struct word value);

// The same for a value in source code, where a token or a key is usually something else. With `is_loose`,
// what joins the two may be mere prose, as in "wrong password: try again".
bool secret_is_named_in_code(struct word name, struct word value, bool is_loose);

// Whether a text in source code only stands for a secret, as "{token}", "%s" and "HF_TOKEN" do.
bool secret_is_placeholder(struct word text);

// Whether digits, capitals and small letters take turns in it, as they do in a key and not in a name.
bool word_looks_random(struct word word);

// The length of the key of a well-known service that `text` starts with, or 0.
size_t secret_token_length(const char *text);

// A program that takes secrets behind options whose names do not tell, such as `-p`.
struct secret_taker {
    const char *programs;   // with spaces between them; one that ends in * is a prefix
    const char *joined;     // patterns of the options whose value follows in the same word
    const char *parted;     // those whose value is the next word
    char after;             // if set, only what follows this character in the value is secret
    const char *subcommand; // if set, the operands that follow this word are secret
    bool takes_logon;       // an operand may be USER/PASSWORD@DATABASE
};

// Null unless the word names one.
const struct secret_taker *secret_taker_named(struct word word);

// `names` are as a taker's `programs`. This is quick enough for every word of every command, as fnmatch is
// not.
bool word_is_listed(struct word word, const char *names);

// `patterns` are the shell's extended ones, with bars between them. Null matches nothing.
bool word_matches(struct word word, const char *patterns);
