// The words of one line of source, which ends in a newline or a NUL.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_LINES_UP = 200 }; // how far above a line to read

bool is_in_word(char letter);
size_t word_length(const char *text);

// The next place in a line where the word stands whole, in any case; or null.
const char *find_word(const char *line, const char *from, const char *word, size_t length);
bool has_word(const char *line, const char *word);
bool has_word_like(const char *line, const char *pattern); // before any comment of a script

bool opens_loop(const char *line);
int parentheses_left_open(const char *line);

// The text up to its line's end or an unmatched ")", less all that is in parentheses. The caller frees it.
char *without_arguments(const char *text);
