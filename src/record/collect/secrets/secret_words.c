#include "record/collect/secrets/secret_words.h"

#include "core/alloc.h"
#include "core/match.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_MATCHED_BYTES = 64, LEAST_TOKEN_BYTES = 20 };

#define SMALL_NUMBER "?([0-9])[0-9]?(.+([0-9]))"
#define PATH "?(.|..|~)/*"
#define SORT_FIELD SMALL_NUMBER "*([bdfghinrMRV])"
#define PLAIN_KEY "+([a-z_])|" SORT_FIELD "?(," SORT_FIELD ")|" PATH "|*.@(pem|key|crt|json)"

// A name is secret if it ends in one of these: `--api-key`, but not `--max-tokens` or `--keyword`. The first
// row that fits decides. Endings in lower case fit any case.
static const struct {
    const char *ending;
    const char *innocent; // a pattern of the values that show the name to mean something else
    bool is_whole_word;   // no letter comes before it
} secret_names[] = {
    {"password"},
    {"passwd"},
    {"passphrase"},
    {"passcode"},
    {"passin"},
    {"passout"},
    {"storepass"},
    {"keypass"},
    {"sshpass"},
    {"secret"},
    {"token"},
    {"credential"},
    {"credentials"},
    {"creds"},
    {"bearer"},
    {"authorization"},
    {"cookie"},
    {"apikey"},
    {"api-key"},
    {"api_key"},
    {"accesskey"},
    {"access-key"},
    {"access_key"},
    {"accountkey"},
    {"account-key"},
    {"secretkey"},
    {"secret-key"},
    {"secret_key"},
    {"private-key"},
    {"private_key"},
    {"license-key"},
    {"license_key"},
    {"_KEY"}, // a variable of the environment, where a key is seldom one to sort by
    {"_PAT"},
    {"-signature"},
    {"&sig"},
    {"BYPASS", "*"},
    {"PASS", SMALL_NUMBER},
    {"pass", SMALL_NUMBER, true},
    {"pwd", PATH},
    {"pw", SMALL_NUMBER, true},
    {"auth", "none|basic|true|false", true},
    {"key", PLAIN_KEY, true},
};

// How the keys of common services begin.
static const char *const token_prefixes[] = {
    "ghp_",     "gho_",   "ghs_",  "ghu_",    "ghr_",      "github_pat_", "glpat-",
    "glrt-",    "gldt-",  "hf_",   "sk-",     "gsk_",      "sk_live_",    "sk_test_",
    "rk_live_", "nvapi-", "xoxb-", "xoxp-",   "xoxa-",     "xapp-",       "AKIA",
    "ASIA",     "AIza",   "ya29.", "GOCSPX-", "eyJ",       "npm_",        "pypi-",
    "dapi",     "hvs.",   "SG.",   "dop_v1_", "dckr_pat_", "wandb_v1_",   "AGE-SECRET-KEY-",
};

#define CURL_USER "-*([fikLsSv])[uU]"

static const struct secret_taker takers[] = {
    {"mysql* mariadb* 7z 7za 7zr rar unrar", "-p"},
    // `login` is that of docker, podman, apptainer, helm, az and oc.
    {"sshpass login mongo* cqlsh", "-p", "-p"},
    {"curl", CURL_USER "|--?(proxy-)user=", CURL_USER "|--?(proxy-)user", ':'},
    {"http https", NULL, "-a", ':'},
    {"lftp", "-u", "-u", ','},
    {"smbclient rpcclient", "-U|--user=", "-U|--user", '%'},
    {"redis-cli valkey-cli", NULL, "-a"},
    {"ldap*", "-w", "-w"},
    {"zip unzip ipmitool sqlcmd bcp mosquitto_*", "-P", "-P"},
    {"openssl", NULL, "-[kK]"},
    // These follow sshpass, and have a `-p` of their own.
    {"ssh scp sftp rsync ssh-copy-id"},
};

bool word_matches(struct word word, const char *patterns)
{
    if (!patterns)
        return false;
    AUTO(text_free) char *text = text_format("%.*s", (int)MIN(word.size, LONGEST_MATCHED_BYTES), word.start);
    AUTO(text_free) char *any = text_format("@(%s)", patterns);
    return fits_pattern(text, any);
}

static bool ends_in(struct word name, const char *ending, bool is_whole_word)
{
    size_t size = strlen(ending);
    if (name.size < size)
        return false;
    const char *start = name.start + name.size - size;
    bool is_exact = isupper((unsigned char)ending[size - 1]);
    return (is_exact ? strncmp : strncasecmp)(start, ending, size) == 0 &&
           !(is_whole_word && start > name.start && isalpha((unsigned char)start[-1]));
}

bool secret_is_named(struct word name, struct word value)
{
    for (size_t i = 0; i < COUNT_OF(secret_names); i++)
        if (ends_in(name, secret_names[i].ending, secret_names[i].is_whole_word))
            return !word_matches(value, secret_names[i].innocent);
    return false;
}

// A name such as `sk-learn-benchmark-results` has few digits and capitals.
static size_t random_length(const char *text, size_t prefix_size)
{
    size_t length = prefix_size, unusual = 0;
    for (; isalnum((unsigned char)text[length]) || (text[length] && strchr("_-.", text[length])); length++)
        unusual += isdigit((unsigned char)text[length]) || isupper((unsigned char)text[length]);
    return length >= LEAST_TOKEN_BYTES && unusual >= (length - prefix_size) / 3 ? length : 0;
}

size_t secret_token_length(const char *text)
{
    if (starts_with(text, "-----BEGIN") && strstr(text, "PRIVATE KEY"))
        return strlen(text);
    for (size_t i = 0; i < COUNT_OF(token_prefixes); i++)
        if (*text == *token_prefixes[i] && starts_with(text, token_prefixes[i]))
            return random_length(text, strlen(token_prefixes[i]));
    return 0;
}

// Each word of each command comes here, which is too many for fnmatch.
static bool is_listed(struct word word, const char *names)
{
    for (size_t size; (size = strcspn(names, " ")); names += size + (names[size] == ' ')) {
        bool is_prefix = names[size - 1] == '*';
        if ((is_prefix ? word.size >= size - 1 : word.size == size) &&
            memcmp(word.start, names, size - is_prefix) == 0)
            return true;
    }
    return false;
}

const struct secret_taker *secret_taker_named(struct word word)
{
    const char *slash = memrchr(word.start, '/', word.size);
    if (slash)
        word = (struct word){slash + 1, (size_t)(word.start + word.size - slash - 1)};
    for (size_t i = 0; i < COUNT_OF(takers); i++)
        if (is_listed(word, takers[i].programs))
            return &takers[i];
    return NULL;
}
