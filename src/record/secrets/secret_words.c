#include "record/secrets/secret_words.h"

#include "core/alloc.h"
#include "core/match.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_MATCHED_BYTES = 64, LEAST_TOKEN_BYTES = 20 };

#define SMALL_NUMBER "?([0-9])[0-9]?(.+([0-9]))"
#define PATH "?(.|..|~)/*"
#define SORT_FIELD SMALL_NUMBER "*([bdfghinrMRV])"
#define PLAIN_KEY "+([a-z_])|" SORT_FIELD "?(," SORT_FIELD ")|" PATH "|*.@(pem|key|crt|json)"

// Which of a name's values are secret in source code.
enum in_code { ANY_VALUE, UNLESS_WORDS, IF_RANDOM };

// A name is secret if it ends in one of these: `--api-key`, but not `--max-tokens` or `--keyword`. The first
// row that fits decides. Endings in lower case fit any case.
static const struct secret_name {
    const char *ending;
    const char *innocent; // a pattern of the values that show the name to mean something else
    bool is_whole_word;   // no letter comes before it
    enum in_code in_code;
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
    {"api_token"},
    {"access_token"},
    {"auth_token"},
    {"token", .in_code = UNLESS_WORDS},
    {"jwt", .in_code = UNLESS_WORDS},
    {"credential", .in_code = UNLESS_WORDS},
    {"credentials", .in_code = UNLESS_WORDS},
    {"creds", .in_code = UNLESS_WORDS},
    {"bearer", .in_code = UNLESS_WORDS},
    {"authorization"},
    {"cookie", .in_code = UNLESS_WORDS},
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
    {"_KEY", .in_code = IF_RANDOM}, // a variable of the environment, where a key is seldom one to sort by
    {"_PAT", .in_code = IF_RANDOM},
    {"-signature"},
    {"&sig"},
    {"BYPASS", "*"},
    {"PASS", SMALL_NUMBER},
    {"pass", SMALL_NUMBER, true, UNLESS_WORDS},
    {"pwd", PATH},
    {"pw", SMALL_NUMBER, true, UNLESS_WORDS},
    {"auth", "none|basic|true|false", true, UNLESS_WORDS},
    {"key", PLAIN_KEY, true, IF_RANDOM},
};

// These may follow a name without changing what it holds, as may a number.
static const char *const neutral_endings[] = {"value", "val",    "string", "str",
                                              "text",  "base64", "b64",    "hex"};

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
    {"wandb vault bao swanlab", .subcommand = "login"},
    {"ngrok", .subcommand = "authtoken"},
    {"sqlplus sqlldr expdp impdp rman", .takes_logon = true},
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

static struct word without_trailing(struct word word, const char *letters)
{
    while (word.size && strchr(letters, word.start[word.size - 1]))
        word.size--;
    return word;
}

// `--token-value` and `TOKEN_2` both name a token.
static struct word stem_of(struct word name)
{
    for (size_t i = 0; i < COUNT_OF(neutral_endings); i++)
        if (ends_in(name, neutral_endings[i], false))
            return without_trailing((struct word){name.start, name.size - strlen(neutral_endings[i])}, "-_.");
    struct word stem = without_trailing(name, "0123456789");
    return stem.size < name.size ? without_trailing(stem, "-_") : name;
}

// Null unless the name is that of a secret, and the value does not show it to mean something else.
static const struct secret_name *find_name(struct word name, struct word value)
{
    name = stem_of(name);
    for (size_t i = 0; name.size && i < COUNT_OF(secret_names); i++)
        if (ends_in(name, secret_names[i].ending, secret_names[i].is_whole_word))
            return word_matches(value, secret_names[i].innocent) ? NULL : &secret_names[i];
    return NULL;
}

bool secret_is_named(struct word name, struct word value)
{
    return find_name(name, value) != NULL;
}

bool word_looks_random(struct word word)
{
    enum { LEAST_TURNS = 4, MOST_BYTES_A_TURN = 7 };
    size_t turns = 0;
    for (size_t i = 1; i < word.size; i++) {
        int before = (unsigned char)word.start[i - 1], now = (unsigned char)word.start[i];
        turns += (isdigit(before) && isalpha(now)) || (isalpha(before) && isdigit(now)) ||
                 (islower(before) && isupper(now));
    }
    return turns >= LEAST_TURNS && turns * MOST_BYTES_A_TURN >= word.size;
}

// One that is neither language nor markup, as "while", "utf8" and "<extra_id_0>" are.
static bool has_odd_word(struct word text)
{
    enum { LEAST_BYTES = 6, LONGEST_PLAIN_BYTES = 23 };
    for (const char *at = text.start, *end = at + text.size; at < end;) {
        const char *space = memchr(at, ' ', (size_t)(end - at)) ?: end;
        struct word word = {at, (size_t)(space - at)};
        bool has_digit = false;
        for (size_t i = 0; i < word.size; i++)
            has_digit |= isdigit((unsigned char)at[i]) != 0;
        if (word.size >= LEAST_BYTES && isalnum((unsigned char)*at) &&
            (has_digit || word.size > LONGEST_PLAIN_BYTES || word_looks_random(word)))
            return true;
        at = space + 1;
    }
    return false;
}

bool secret_is_placeholder(struct word text)
{
    return text.size <= LONGEST_MATCHED_BYTES &&
           word_matches(text, "?(*[ :])|?(*[ ?&;])+([a-z_-])=|"            // a prompt, or the start of a text
                              "*{}*|*{[0-9]}*|*{[A-Za-z_]*}*|"             // a format of Python's
                              "?(*[ :=])%?([0-9.]*)[sdrfg]?([ \\\\,;&]*)|" // one of printf's
                              "?(* )$+([A-Z0-9_])|<*>|+([*.])|"
                              "+([A-Z])+(_+([A-Z]))|" // the name of a variable
                              "-[A-Za-z]|--+([a-z-])|-----+([A-Z ])?(-----)?(\\\\n)|"
                              "?(.|..|~)/+([a-z_.-])?(/*)|*.@(json|txt|pem|yaml|yml)");
}

bool secret_is_named_in_code(struct word name, struct word value, bool is_loose)
{
    const struct secret_name *found = find_name(name, value);
    if (!found)
        return false;
    if (found->in_code == IF_RANDOM)
        return word_looks_random(value);
    return (found->in_code == ANY_VALUE && !is_loose) || has_odd_word(value);
}

// A name such as `sk-learn-benchmark-results` has few digits and capitals. In a pattern of file names, each
// `#` stands for some digits, which would be easy to guess.
static size_t random_length(const char *text, size_t prefix_size)
{
    size_t length = prefix_size, unusual = 0;
    for (; isalnum((unsigned char)text[length]) || (text[length] && strchr("_-.#", text[length])); length++)
        unusual += !islower((unsigned char)text[length]) && !strchr("_-.", text[length]);
    return length >= LEAST_TOKEN_BYTES && unusual >= (length - prefix_size) / 3 ? length : 0;
}

// These keys have only letters and digits after their prefix. Names of files begin so too, for Hartree-Fock,
// a stain or a place, but soon have a break: `hf_H2O_6-31G_0001.log`.
static bool breaks_early(const char *text, size_t prefix_size)
{
    enum { LEAST_UNBROKEN_BYTES = 14 };
    size_t bytes = 0;
    for (const char *at = text + prefix_size; isalnum((unsigned char)*at) || *at == '#'; at++)
        bytes += *at == '#' ? 2 : 1;
    return bytes < LEAST_UNBROKEN_BYTES &&
           word_is_listed((struct word){text, prefix_size}, "hf_ gsk_ dapi ASIA");
}

size_t secret_token_length(const char *text)
{
    if (starts_with(text, "-----BEGIN") && strstr(text, "PRIVATE KEY"))
        return strlen(text);
    for (size_t i = 0; i < COUNT_OF(token_prefixes); i++)
        if (*text == *token_prefixes[i] && starts_with(text, token_prefixes[i]))
            return breaks_early(text, strlen(token_prefixes[i]))
                       ? 0
                       : random_length(text, strlen(token_prefixes[i]));
    return 0;
}

bool word_is_listed(struct word word, const char *names)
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
        if (word_is_listed(word, takers[i].programs))
            return &takers[i];
    return NULL;
}
