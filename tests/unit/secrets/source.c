#include "unit.h"

#include "core/alloc.h"
#include "record/secrets/secrets.h"

#include <string.h>

static void assert_masked(const char *source, const char *expected)
{
    AUTO(buffer_free) struct buffer out = {0};
    for (const char *line = source, *before = NULL; line;
         before = line, line = strchr(line, '\n'), line += !!line) {
        buffer_text(&out, before ? "\n" : "");
        secrets_mask_line(line, before, &out);
    }
    assert_string_equal(out.bytes, expected);
}

// The secret goes between the two parts.
static const struct {
    const char *before, *after;
} leaks[] = {
    {"    token = \"", "\""},
    {"rows = fetch(url, token='", "', pages=3)"},
    {"password: str = \"", "\"  # don't tell"},
    {"os.environ[\"HF_TOKEN\"] = \"", "\""},
    {"t = os.getenv(\"API_TOKEN\", \"", "\")"},
    {"settings = {\"user\": \"me\", \"password\": \"", "\"}"},
    {"SECRET_KEY = b\"", "\""},
    {"secret = \"\"\"", "\"\"\""},
    {"API_KEY = (\n    \"", "\"\n)"},
    {"wandb.login(key=\"", "\")"},
    {"get(url, auth=(\"me\", \"", "\"))"},
    {"get(url, headers={\"X-Api-Key\": \"", "\"})"},
    {"header = \"Bearer ", "\""},
    {"get(\"https://h/x?a=1&token=", "&b=2\")"},
    {"connect(\"postgres://me:", "@db/x\")"},
    {"connect(\"host=db password=", " user=me\")"},
    {"os.system(\"mysql -u me -p", " results\")"},
    {"run([\"wandb\", \"login\", \"", "\"])"},
    {"run([\"app\", \"--password\", \"", "\", \"-v\"])"},
    {"if password == \"", "\":"},
    {"x = 1  # export TOKEN=", ""},
    {"    git clone https://", "@h/x.git"},
    {"#define API_KEY \"", "\""},
    {"static const char password[32] = \"", "\";"},
    {"setenv(\"DB_PASSWORD\", \"", "\", 1);"},
    {"character(len=16) :: passwd = '", "'"},
    {"api_key <- \"", "\""},
    {"y = A' * load(token=\"", "\")"},
};

TEST(a_secret_goes_and_the_rest_of_its_line_stays)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.!^";
    uint64_t seed = 0;
    for (size_t round = 0; round < 50 * COUNT_OF(leaks); round++) {
        char secret[32] = "x7k2q9";
        for (size_t i = 6, size = 6 + random_next(&seed) % 24; i < size; i++)
            secret[i] = letters[random_next(&seed) % strlen(letters)];
        const char *before = leaks[round % COUNT_OF(leaks)].before,
                   *after = leaks[round % COUNT_OF(leaks)].after;
        AUTO(text_free) char *given = text_format("%s%s%s%s", before, secret, after, round % 3 ? "" : "\r");
        AUTO(text_free) char *expected = text_format("%s***%s", before, after);
        assert_masked(given, expected);
    }
    assert_masked("password = 'correct horse'", "password = '***'");
    assert_masked("secret = 'aGVsbG8hIQ=='", "secret = '***'");
    assert_masked("PASSWORD = 'p$s%w{rd'", "PASSWORD = '***'");
}

TEST(keys_are_known_by_their_shape)
{
    assert_masked("work(n, \"ghp_A1b2C3d4E5f6G7h8I9j0\")", "work(n, \"***\")");
    assert_masked("  use: hf_A1b2C3d4E5f6G7h8I9j0 here", "  use: *** here");
#define KEY_LINE "q83vEjRWeJCrze8SNFZ4kKvN7xI0VniQq83vEjRWeJCrze8SNFZ4kKvN7xI0Vn+/"
    assert_masked("PEM = \"\"\"-----BEGIN PRIVATE KEY-----\n" KEY_LINE
                  "\nq83v==\n-----END PRIVATE KEY-----\"\"\"",
                  "PEM = \"\"\"-----BEGIN PRIVATE KEY-----\n***\n***\n-----END PRIVATE KEY-----\"\"\"");
    assert_masked("    \"" KEY_LINE "\\n\"", "    \"***\\n\"");
    assert_masked("k = \"-----BEGIN PRIVATE KEY-----\\n" KEY_LINE "\"", "k = \"***\"");
}

TEST(ordinary_code_is_kept)
{
    static const char *const lines[] = {
        "token = next(lexer); password = args.password1; key = keys[i2]",
        "if token == \"while\" or token == 'utf8':",
        "tokenizer(pad_token=\"[PAD]\", eos_token=\"<extra_id_0>\", unk_token=\"unk\")",
        "frame.to_hdf(path, key=\"Run2_results\"); SORT_KEY = \"Price\"; key = \"layer1.0.conv2.weight\"",
        "password = getpass(\"Password: \") or os.environ[\"DB_PASSWORD\"]",
        "headers = {\"Authorization\": f\"Bearer {token}\", \"Cookie\": \"id=\" + cookie}",
        "url = f\"https://{user}:{password}@{host}/x?token={token}\"",
        "printf(\"pass=%d token=%s password: %s\\n\", pass, token, password);",
        "raise ValueError(\"Unexpected token: expected 3 numbers, or a password: try again\")",
        "parser.add_argument(\"--password\", \"-p\", help=\"set the password of the user\")",
        "columns = [\"password\", \"email\", \"token\", \"lemma2x\"]",
        "password = \"\"; secret = None; api_key = \"OPENAI_API_KEY\"; credentials = \"lab2024.json\"",
        "total = hf_BERT_LARGE_L24_H1024 + ASIA_PACIFIC_REGION_CODES[\"ASIA_PACIFIC_REGION_CODES\"]",
        "half = total // token  # the key: value pairs; don't pass=2",
        "    \"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\",",
        "    \"ACGTTGCAACGTTGCAACGTTGCAACGTTGCAACGTTGCAACGTTGCAACGTTGCAACGTTGCA\"",
        "keywords = ('PARAMETER', 'PASS', 'PAUSE', 'AUTHORIZATION',\n    'AVG')",
        "pass = 'forward'; c = '\"'; d = '\\''",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_masked(lines[i], lines[i]);
}

TEST(any_bytes_are_survived)
{
    static const char *const pieces[] = {"password", "auth", "(",  "[", "]",       "://", "eyJ",
                                         "a",        "f",    "# ", ",", " ",       "'",   "\"",
                                         "\\",       "=",    ":",  "@", "sqlplus", "/"};
    uint64_t seed = 0;
    for (int round = 0; round < 3000; round++) {
        AUTO(buffer_free) struct buffer line = {0}, out = {0};
        for (uint64_t count = 1 + random_next(&seed) % (round % 100 ? 40 : 4000); count > 0; count--)
            buffer_text(&line, pieces[random_next(&seed) % COUNT_OF(pieces)]);
        secrets_mask_line(line.bytes, round % 2 ? line.bytes : NULL, &out);
        assert_in_range(out.size, 1, 1000);
        assert_int_equal(strlen(out.bytes), out.size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_goes_and_the_rest_of_its_line_stays),
        cmocka_unit_test(keys_are_known_by_their_shape),
        cmocka_unit_test(ordinary_code_is_kept),
        cmocka_unit_test(any_bytes_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
