#include "analysis/findings/loops/line_words.h"

#include "core/alloc.h"
#include "core/match.h"

#include <ctype.h>

bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

const char *find_word(const char *line, const char *from, const char *word, size_t length)
{
    for (const char *at = from; *at && *at != '\n'; at++)
        if (strncasecmp(at, word, length) == 0 && !is_in_word(at[length]) &&
            (at == line || !is_in_word(at[-1])))
            return at;
    return NULL;
}

bool has_word(const char *line, const char *word)
{
    return find_word(line, line, word, strlen(word));
}

bool opens_loop(const char *line)
{
    static const char *const words[] = {"for", "while", "do", "repeat", "sapply", "vapply"};
    const char *code_end = line + strcspn(line, "#!/\"'\n");
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *at = find_word(line, line, words[i], strlen(words[i]));
        if (at && at < code_end)
            return true;
    }
    return false;
}

char *without_arguments(const char *text)
{
    char *kept = alloc_zeroed(strcspn(text, "\n") + 1, 1), *end = kept;
    for (int depth = 0; *text && *text != '\n' && depth >= 0; text++) {
        if (!depth)
            *end++ = *text;
        depth += (*text == '(') - (*text == ')');
    }
    return kept;
}

size_t word_length(const char *text)
{
    size_t length = 0;
    while (is_in_word(text[length]))
        length++;
    return length;
}

bool has_word_like(const char *line, const char *pattern)
{
    for (; !strchr("#\n", *line); line += MAX(word_length(line), 1)) {
        AUTO(text_free) char *word = text_format("%.*s", (int)word_length(line), line);
        if (fits_pattern(word, pattern))
            return true;
    }
    return false;
}

int parentheses_left_open(const char *line)
{
    int count = 0;
    for (; *line && *line != '\n'; line++)
        count += (*line == '(') - (*line == ')');
    return count;
}
