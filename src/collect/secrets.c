#include "collect/secrets.h"

#include "core/alloc.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define MASK "***"

enum { LONGEST_ARGUMENT_BYTES = 400, LEAST_TOKEN_BYTES = 20 };

// A name is secret if it ends in one of these: `--api-key`, but not `--max-tokens` or `--keyword`.
static const char *const secret_endings[] = {
    "password",    "passwd",      "passphrase", "secret",     "token",      "credential", "credentials",
    "apikey",      "api-key",     "api_key",    "access-key", "access_key", "secret-key", "secret_key",
    "private-key", "private_key", "-pass",      "_pass",      "_pwd",       "bearer",     "authorization",
};

// How the keys of common services begin.
static const char *const token_prefixes[] = {"ghp_", "gho_",  "ghs_",  "github_pat_", "glpat-", "hf_",
                                             "sk-",  "xoxb-", "xoxp-", "AKIA",        "eyJ"};

static bool names_secret(const char *text, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(secret_endings); i++) {
        size_t ending = strlen(secret_endings[i]);
        if (length >= ending && strncasecmp(text + length - ending, secret_endings[i], ending) == 0)
            return true;
    }
    return false;
}

static size_t token_length(const char *text)
{
    size_t length = 0, digits = 0;
    for (; isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-'; length++)
        digits += isdigit((unsigned char)text[length]) || isupper((unsigned char)text[length]);
    for (size_t i = 0; i < COUNT_OF(token_prefixes); i++)
        if (strncmp(text, token_prefixes[i], strlen(token_prefixes[i])) == 0)
            return length >= LEAST_TOKEN_BYTES && digits >= length / 4 ? length : 0;
    return 0;
}

// The password in scheme://user:password@host.
static size_t url_password_length(const char *word, const char *at)
{
    const char *scheme_end = strstr(word, "://");
    if (!scheme_end || at <= scheme_end + 3 || at[-1] != ':' ||
        strcspn(scheme_end + 3, "/@ ") < (size_t)(at - scheme_end - 3))
        return 0;
    size_t length = strcspn(at, "/@ ");
    return at[length] == '@' ? length : 0;
}

// How much of the argument, from `at`, is a secret. `word` is where the run of non-blanks before it starts.
static size_t secret_length(const char *argument, const char *word, const char *at)
{
    if (at == argument || !isalnum((unsigned char)at[-1])) {
        size_t length = token_length(at);
        if (length)
            return length;
    }
    if (at == argument || isspace((unsigned char)*at))
        return 0;
    const char *name_end = at;
    while (name_end > word && strchr("=: \"'", name_end[-1]))
        name_end--;
    bool is_assigned =
        memchr(name_end, '=', (size_t)(at - name_end)) || memchr(name_end, ':', (size_t)(at - name_end));
    bool is_option = name_end < at && (*word == '-' || strncasecmp(word, "bearer ", 7) == 0);
    if ((is_assigned || is_option) && !strchr("=:\"'", *at) &&
        names_secret(word, (size_t)(name_end - word))) {
        // A plain NAME=VALUE is masked to its end; inside a script or a header, the value ends sooner.
        if (word == argument && at == name_end + 1 && *name_end == '=')
            return strlen(at);
        return at[-1] == '"' || at[-1] == '\''     ? strcspn(at, (char[]){at[-1], 0})
               : strchr(name_end, ':') == name_end ? strcspn(at, "\n\"',")
                                                   : strcspn(at, " \t\n;&");
    }
    return url_password_length(word, at);
}

static void mask_argument(const char *argument, struct buffer *out)
{
    const char *word = argument, *at = argument;
    // An argument is not cut inside a character.
    while (*at && (at - argument < LONGEST_ARGUMENT_BYTES || (*at & 0xc0) == 0x80)) {
        size_t length = secret_length(argument, word, at);
        if (at > argument && isspace((unsigned char)at[-1]) && isgraph((unsigned char)*at) &&
            !strchr("=:\"'", *at))
            word = at;
        if (length)
            buffer_text(out, MASK);
        else
            buffer_append(out, at, 1);
        at += MAX(length, 1);
    }
    if (*at)
        buffer_text(out, "...");
}

void secrets_mask_command(const char *arguments, size_t size, struct buffer *out)
{
    AUTO(buffer_free) struct buffer copy = {0};
    buffer_append(&copy, arguments, size);
    bool is_value = false;
    for (const char *argument = copy.bytes; argument < copy.bytes + size; argument += strlen(argument) + 1) {
        if (is_value && strncmp(argument, "--", 2) != 0)
            buffer_text(out, MASK);
        else
            mask_argument(argument, out);
        buffer_append(out, "", 1);
        is_value = argument[0] == '-' && !strchr(argument, '=') && names_secret(argument, strlen(argument));
    }
}
