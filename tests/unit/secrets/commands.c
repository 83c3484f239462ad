#include "unit.h"

#include "core/alloc.h"
#include "record/secrets/secrets.h"

#include <string.h>

// Arguments have a bar after them here.
static char *mask(const char *command)
{
    AUTO(text_free) char *arguments = text_copy(command);
    for (char *bar = arguments; (bar = strchr(bar, '|'));)
        *bar++ = 0;
    struct buffer masked = {0};
    secrets_mask_command(arguments, strlen(command), &masked);
    for (size_t i = 0; i < masked.size; i++)
        masked.bytes[i] = masked.bytes[i] ? masked.bytes[i] : '|';
    return masked.bytes;
}

static void assert_masked(const char *command, const char *expected)
{
    AUTO(text_free) char *masked = mask(command);
    assert_string_equal(masked, expected ? expected : command);
}

// The secret goes between the two parts.
static const struct {
    const char *before, *after;
} leaks[] = {
    {"mysql|-u|me|-p", "|results"},
    {"srun|-n|1|/usr/bin/mysqldump|-p", ""},
    {"7z|x|-p", "|data.7z"},
    {"curl|-u|me:", "|https://h/x"},
    {"curl|-sSu|me:", ""},
    {"curl|-ume:", ""},
    {"curl|--user=me:", ""},
    {"curl|--proxy-user|me:", ""},
    {"curl|-H|Authorization: Bearer ", "|https://h/x"},
    {"curl|--header=X-Api-Key: ", ""},
    {"curl|-H|Cookie: session=", ""},
    {"curl|https://h/blob?sv=2020&sig=", ""},
    {"git|clone|https://me:", "@h/x.git"},
    {"sshpass|-p|", "|ssh|-p|2222|h|mkdir|-p|out"},
    {"sshpass|-p", "|scp|-p|a|h:b"},
    {"docker|login|-u|me|-p|", ""},
    {"redis-cli|-a|", "|ping"},
    {"lftp|-u|me,", "|h"},
    {"smbclient|-U|me%", ""},
    {"unzip|-P|", "|a.zip"},
    {"openssl|enc|-k|", ""},
    {"openssl|rsa|-passin|", ""},
    {"env|PASS=", "|app"},
    {"env|PWD=", "|app"},
    {"env|DBPASS=", "|app"},
    {"env|MYSQL_PWD=", "|app"},
    {"app|--pass|", "|-v"},
    {"app|--key=", "|-v"},
    {"app|--key|", "|-v"},
    {"java|-Ddb.password=", "|Main"},
    {"wandb|login|", ""},
    {"python|-m|wandb|login|--relogin|--host|https://h|", ""},
    {"vault|login|", ""},
    {"aws|configure|set|aws_secret_access_key|", "|--profile|lab"},
    {"npm|config|set|//h/:_authToken|", ""},
    {"dvc|remote|modify|store|password|", ""},
    {"ngrok|config|add-authtoken|", ""},
    {"git|clone|https://", "@h/x.git"},
    {"pip|install|git+https://", ":@h/x.git"},
    {"sqlplus|-s|me/", "@db|@reports/daily.sql"},
    {"sqlldr|userid=me/", "|control=data/a.ctl"},
    {"app|--token-value=", "|-v"},
    {"app|--secret-string|", "|-v"},
    {"env|API_TOKEN_2=", "|app"},
};

static const char *const innocents[] = {
    "mkdir|-p|out/run1",
    "gcc|-pthread|-pipe|-pg|-u|main|a.c",
    "srun|-p|gpu|-u|--time=1:00|app",
    "sort|-u|--key=2,2n|--key|3",
    "app|--key=value|--key|run_name|--key=server.pem|--hotkey=F12",
    "docker|run|-p|8080:80|-u|1000:1000|image",
    "mysql|-p|results|-P|3306",
    "curl|-u|me|https://h:8080/x",
    "rsync|-u|h:from|to",
    "env|PWD=/home/me|OLDPWD=/tmp|PASS=2|BYPASS=cache|app",
    "filter|--low-pass|0.5|--compass=north|--bypass=all|--auth|none",
    "wandb|sync|runs/latest",
    "docker|login|registry.example",
    "aws|configure|set|region|eu-west-1",
    "grep|password|notes.txt",
    "git|clone|ssh://git@h/x.git|https://h/x@v1",
    "sqlplus|/|as|sysdba|@reports/daily.sql",
    "app|--value=3|--eval|x|--token-count=5|--interval|2",
    "python|-u|train.py|hf_model_name_that_is_long|ASIA_results_by_region.csv",
    "cat|hf_H2O_6-31G_0001.log|runs/hf_C#H#_#-#G_STO-#G.log|dapi_A01_Z003_T0001.tif|ASIA2020_ERA5_T2M.grib",
};

// As one string for a shell, which needs quotes round an argument with a space.
static void append_script(struct buffer *script, const char *command, const char *quote)
{
    AUTO(text_free) char *copy = text_copy(command);
    for (char *rest = copy, *word; (word = strsep(&rest, "|"));) {
        const char *around = strchr(word, ' ') || strchr(word, '&') ? quote : "";
        buffer_format(script, "%s%s%s%s", word == copy ? "" : " ", around, word, around);
    }
}

static char *wrapped(const char *command, const char *neighbour, uint64_t way)
{
    static const struct {
        const char *start, *between, *quote, *end;
    } shells[] = {{"sh|-c|", "; ", "'", "|"},
                  {"bash|-c|", " && ", "\"", " >log|"},
                  {"sh|-c|set -e\n", "\n", "\"", "\n|"},
                  {"sh|-c|ssh h \"", ";", "'", "\"|"},
                  {"sbatch|--wrap=", "&&", "'", "|"}};
    way %= COUNT_OF(shells) + 1;
    if (way == COUNT_OF(shells))
        return text_format("%s|", command);
    struct buffer script = {0};
    buffer_text(&script, shells[way].start);
    for (int i = 0; i < 3; i++) {
        buffer_text(&script, i ? shells[way].between : "");
        append_script(&script, i == 1 ? command : neighbour, shells[way].quote);
    }
    buffer_text(&script, shells[way].end);
    return script.bytes;
}

TEST(a_secret_goes_and_its_neighbours_stay_however_the_command_is_wrapped)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.!^";
    uint64_t seed = 0;
    for (size_t round = 0; round < 100 * COUNT_OF(leaks); round++) {
        char secret[32] = "x7";
        for (size_t i = 2, size = 4 + random_next(&seed) % 24; i < size; i++)
            secret[i] = letters[random_next(&seed) % strlen(letters)];
        const char *before = leaks[round % COUNT_OF(leaks)].before;
        const char *after = leaks[round % COUNT_OF(leaks)].after;
        const char *neighbour = innocents[random_next(&seed) % COUNT_OF(innocents)];
        uint64_t way = random_next(&seed);
        AUTO(text_free) char *command = text_format("%s%s%s", before, secret, after);
        // All of a header's value goes.
        int kept = (int)(strstr(before, ": ") ? strstr(before, ": ") + 2 - before : (long)strlen(before));
        AUTO(text_free) char *safe = text_format("%.*s***%s", kept, before, after);
        AUTO(text_free) char *given = wrapped(command, neighbour, way);
        AUTO(text_free) char *expected = wrapped(safe, neighbour, way);
        assert_masked(given, expected);
    }
}

TEST(keys_of_well_known_services_are_masked_anywhere)
{
    static const char *const prefixes[] = {"ghp_",  "sk-ant-",    "sk_live_", "AIza",
                                           "ya29.", "eyJhbG.eyJ", "npm_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        AUTO(text_free) char *command = text_format("app|--with=%sA1b2C3d4E5f6G7h8.I9j0,x|", prefixes[i]);
        assert_masked(command, "app|--with=***,x|");
    }
    assert_masked("app|-----BEGIN RSA PRIVATE KEY-----\nabc|-v|", "app|***|-v|");
}

TEST(quotes_and_cuts_leave_no_part_of_a_secret)
{
    assert_masked("sh|-c|mysql -p'a b;c' x; sshpass -p \"a b\" ssh h|",
                  "sh|-c|mysql -p*** x; sshpass -p \"***\" ssh h|");
    assert_masked("sh|-c|curl -u 'me:a b' h; PASS=a\\ b app|", "sh|-c|curl -u 'me:***' h; PASS=*** app|");
    assert_masked("psql|postgres://me:p@ss@db/x|", "psql|postgres://me:***@db/x|");
    assert_masked("git|https://0a1b2c3d4e:x-oauth-basic@h|", "git|https://***:***@h|");
    assert_masked("psql|postgres://me:hunt", "psql|postgres://me:***|");
    assert_masked("isql|Server=h;Uid=me;Pwd=abc|", "isql|Server=h;Uid=me;Pwd=***|");
}

TEST(any_bytes_are_survived)
{
    static const char *const pieces[] = {"mysql", "curl", "-p", "-u", "--key", "://", "PASS", "eyJ", "a",
                                         "|",     " ",    "'",  "\"", "\\",    "=",   ":",    "@",   ";"};
    uint64_t seed = 0;
    for (int round = 0; round < 3000; round++) {
        AUTO(buffer_free) struct buffer command = {0};
        for (uint64_t count = 1 + random_next(&seed) % 40; count > 0; count--)
            buffer_text(&command, pieces[random_next(&seed) % COUNT_OF(pieces)]);
        buffer_text(&command, "|--|end|");
        AUTO(text_free) char *masked = mask(command.bytes);
        assert_string_equal(masked + strlen(masked) - strlen("|end|"), "|end|");
    }
}

TEST(secrets_are_masked)
{
    assert_masked("app|--password|a b|--API-KEY=a b|-v|", "app|--password|***|--API-KEY=***|-v|");
    assert_masked("env|WANDB_API_KEY=abc|X=1|", "env|WANDB_API_KEY=***|X=1|");
    assert_masked("env|OPENAI_KEY=abc|sort_key=1|--auth|me:pw|", "env|OPENAI_KEY=***|sort_key=1|--auth|***|");
    assert_masked("psql|postgres://me:pw@db:5432/x|", "psql|postgres://me:***@db:5432/x|");
    assert_masked("sh|-c|cd; TOKEN=abc run --secret 'a b'; next|",
                  "sh|-c|cd; TOKEN=*** run --secret '***'; next|");
    assert_masked("curl|-H|Authorization: Basic abc|", "curl|-H|Authorization: ***|");
    assert_masked("curl|http://h/x?a=1&token=abc|", "curl|http://h/x?a=1&token=***|");
    assert_masked("cat|hf_AbCd#EfGhIj#KlMnOp.log|ASIAQ2W3E4R5T6Y7UABC|dapi0a1b2c3d4e5f6a7b8c9d-2|",
                  "cat|***|***|***|");
    assert_masked("login|hf_AbCdEfGhIjKlMnOpQrStUv12|", "login|***|");
    assert_masked("app|{\"password\": \"a b\"}|", "app|{\"password\": \"***\"}|");
    assert_masked("sh|-c|app {\\\"token\\\":\\\"a\\\"}|", "sh|-c|app {\\\"token\\\":\\\"***\"}|");
}

TEST(ordinary_arguments_are_kept)
{
    assert_masked("train|--max-tokens|512|--keyword=x|-k|3|--use-token|--fast||", NULL);
    assert_masked("app|http://host:8080/a@b|sk-learn-benchmark-results.csv|the token is missing|", NULL);
}

TEST(a_script_is_cut_short_between_characters)
{
    AUTO(buffer_free) struct buffer script = {0}, masked = {0};
    buffer_text(&script, "x");
    for (int i = 0; i < 1000; i++)
        buffer_text(&script, "é");
    secrets_mask_command(script.bytes, script.size, &masked);
    assert_in_range(masked.size, 400, 410);
    assert_string_equal(masked.bytes + masked.size - sizeof "é...", "é...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked),
        cmocka_unit_test(a_secret_goes_and_its_neighbours_stay_however_the_command_is_wrapped),
        cmocka_unit_test(keys_of_well_known_services_are_masked_anywhere),
        cmocka_unit_test(quotes_and_cuts_leave_no_part_of_a_secret),
        cmocka_unit_test(any_bytes_are_survived),
        cmocka_unit_test(ordinary_arguments_are_kept),
        cmocka_unit_test(a_script_is_cut_short_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
