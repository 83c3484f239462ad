#include "collect/secrets.h"

#include "core/alloc.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define MASK "***"
#define BETWEEN "=: \"'" // a name and its value

enum { LONGEST_ARGUMENT_BYTES = 400, LEAST_TOKEN_BYTES = 20 };

// A name is secret if it ends in one of these: `--api-key`, but not `--max-tokens` or `--keyword`.
static const char *const secret_endings[] = {
    "password",    "passwd",      "passphrase", "secret",     "token",      "credential", "credentials",
    "apikey",      "api-key",     "api_key",    "access-key", "access_key", "secret-key", "secret_key",
    "private-key", "private_key", "-pass",      "_pass",      "_pwd",       "bearer",     "authorization",
    "license-key", "license_key", "-auth",      "_auth",      "-pw",        "_pw",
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
    // In capitals it is a variable of the environment, where a key is seldom one to sort by.
    return length >= strlen("_KEY") && strncmp(text + length - strlen("_KEY"), "_KEY", strlen("_KEY")) == 0;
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

// How far a secret goes, by what introduces it. `name_end` is where its name stops.
static size_t value_length(const char *name_end, const char *value, bool is_whole_argument)
{
    if (value[-1] == '"' || value[-1] == '\'')
        return strcspn(value, (char[]){value[-1], 0});
    if (*name_end == '=' && is_whole_argument)
        return strlen(value);
    return strcspn(value, *name_end == ':' ? "\n\"'," : " \t\n;&");
}

// The secret in NAME=VALUE, NAME: VALUE or --NAME VALUE, if `at` is the start of the value.
static size_t named_length(const char *argument, const char *word, const char *at)
{
    const char *name_end = at;
    while (name_end > word && strchr(BETWEEN, name_end[-1]))
        name_end--;
    if (name_end == at || strchr(BETWEEN, *at) || !names_secret(word, (size_t)(name_end - word)))
        return 0;
    bool is_assigned = name_end + strcspn(name_end, "=:") < at;
    bool is_option = *word == '-' || strncasecmp(word, "bearer ", strlen("bearer ")) == 0;
    return is_assigned || is_option ? value_length(name_end, at, word == argument) : 0;
}

// How much of the argument, from `at`, is a secret. `word` is where the word before or around `at` starts.
static size_t secret_length(const char *argument, const char *word, const char *at)
{
    size_t length = at == argument || !isalnum((unsigned char)at[-1]) ? token_length(at) : 0;
    if (!length)
        length = named_length(argument, word, at);
    return length ? length : url_password_length(word, at);
}

static void mask_argument(const char *argument, struct buffer *out)
{
    const char *word = argument, *at = argument;
    // An argument is not cut inside a character.
    while (*at && (at - argument < LONGEST_ARGUMENT_BYTES || (*at & 0xc0) == 0x80)) {
        size_t length = secret_length(argument, word, at);
        if (at > argument && isspace((unsigned char)at[-1]) && !strchr(BETWEEN, *at))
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
