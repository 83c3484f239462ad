#include "unit.h"

#include "collect/secrets.h"
#include "core/alloc.h"

#include <string.h>

// Arguments have a bar after them here.
static void assert_masked(const char *command, const char *expected)
{
    AUTO(text_free) char *arguments = text_copy(command);
    for (char *bar = arguments; (bar = strchr(bar, '|'));)
        *bar++ = 0;
    AUTO(buffer_free) struct buffer masked = {0};
    secrets_mask_command(arguments, strlen(command), &masked);
    for (size_t i = 0; i < masked.size; i++)
        masked.bytes[i] = masked.bytes[i] ? masked.bytes[i] : '|';
    assert_string_equal(masked.bytes, expected ? expected : command);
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
    assert_masked("login|hf_AbCdEfGhIjKlMnOpQrStUv12|", "login|***|");
    assert_masked("app|{\"password\": \"a b\"}|", "app|{\"password\": \"***\"}|");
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
        cmocka_unit_test(ordinary_arguments_are_kept),
        cmocka_unit_test(a_script_is_cut_short_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
