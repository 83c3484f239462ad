#include "analysis/findings/loops/search_text.h"
#include "analysis/fixture.h"

typedef char *reader(const struct analysis *analysis, const struct frame *frame);

// The frame is at the line that has "HOT", in a function that starts at the last "def" above it.
static void expect(reader *read, const char *script, const char *name)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t file = DEFINE(profile, ROW_FILE, file, profile_intern(profile, "/home/user/job.py"));
    uint32_t line = 1, function_line = 1;
    for (const char *at = script; at < strstr(script, "HOT"); at++) {
        function_line = strncmp(at, "def ", strlen("def ")) == 0 ? line : function_line;
        line += *at == '\n';
    }
    ADD(profile, ROW_SOURCE, source, file, 1, profile_intern(profile, script));
    struct frame frame = {DEFINE(profile, ROW_FUNCTION, function, .file = file, .line = function_line), file,
                          line};
    ANALYSE(analysis, profile, 0);
    AUTO(text_free) char *found = read(analysis, &frame);
    if (strcmp(found ?: "", name) != 0)
        fail_msg("\"%s\" in:\n%s", found ?: "", script);
}

#define LOOP "for x in xs:\n  if x in seen: # HOT\n"

TEST(a_long_list_is_found)
{
    expect(list_searched_at, "seen = []\n" LOOP, "seen");
    expect(list_searched_at, "seen = []  # so far\r\nfor x in xs:\r\n  y = x in seen # HOT(!)\r\n", "seen");
    expect(list_searched_at, "seen = [row[0] for row in rows]\n" LOOP, "seen");
    expect(list_searched_at, "seen = file.read().split()\nseen_twice = {}\n" LOOP, "seen");
    expect(list_searched_at, "seen = list(ys)\ndef f(x):\n  return x in seen # HOT\n", "seen");
}

TEST(what_only_looks_like_a_long_list_is_not)
{
    static const char *const scripts[] = {
        "seen = set(ys)\n" LOOP,
        "seen = ['TAA', 'TAG', 'TGA']\n" LOOP,
        "seen = set()\n# seen = []\n" LOOP,
        "seen = set()\nrun(seen = [])\nself.seen = []\nSEEN = []\n" LOOP,
        "seen = []\nseen: set = load()\n" LOOP,
        "seen = []\nfor x in xs:\n  y = x ** x  # HOT: not in seen\n",
        "for x in xs:\n  seen = x.split()\n  if y in seen: # HOT\n",
        "seen = []\ndef f(x, seen):\n  return x in seen # HOT\n",
        "def g():\n  seen = []\ndef f(x):\n  return x in seen # HOT\n",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        expect(list_searched_at, scripts[i], "");
}

TEST(only_a_column_that_an_index_would_serve_is_named)
{
    static const struct {
        const char *script, *column;
    } queries[] = {
        {"db.execute('SELECT * FROM t WHERE name = ?', [x]) # HOT\n", "name"},
        {"db.execute( # HOT\r\n  'select * from t g'\r\n  ' where g.id=? and k > 1')\r\n", "id"},
        {"sql = 'SELECT * FROM t WHERE name = ?'\nfor x in xs:\n  db.execute(sql, [x]) # HOT\n", "name"},
        {"db.execute('SELECT count(*) FROM t WHERE k > ?', [x]) # HOT\n", ""},
        {"db.execute('SELECT * FROM t WHERE lower(name) = ?', [x]) # HOT\n", ""},
        {"db.execute('SELECT * FROM t WHERE a = ? OR b = ?', x) # HOT\n", ""},
        {"db.execute('SELECT * FROM u WHERE a = 1')\ndb.execute('SELECT sum(k) FROM t') # HOT\n", ""},
        {"# where k = 1\ny = np.where(k == 1)\ndb.execute(sql) # HOT\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        expect(column_searched_at, queries[i].script, queries[i].column);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_list_is_found),
        cmocka_unit_test(what_only_looks_like_a_long_list_is_not),
        cmocka_unit_test(only_a_column_that_an_index_would_serve_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
