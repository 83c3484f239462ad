#include "job/regions/alone.h"

#include "base/launchers.h"
#include "job/regions/library.h"
#include "job/regions/region_thread.h"
#include "job/regions/sum.h"
#include "job/regions/table.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <sonde.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    char *path; // of the table that is wanted at exit: "-", or absolute; or null
    pid_t pid;
} wanted;

// Each thread's last error is on the heap, since a library that is loaded late has little room in a thread.
static struct {
    pthread_once_t once;
    pthread_key_t key;
    bool has_key;
} errors = {PTHREAD_ONCE_INIT};

static void make_error_key(void)
{
    errors.has_key = pthread_key_create(&errors.key, free) == 0;
}

// Or null.
static char *last_error(void)
{
    pthread_once(&errors.once, make_error_key);
    return errors.has_key ? pthread_getspecific(errors.key) : NULL;
}

static void set_error(char *message)
{
    char *before = last_error();
    free(errors.has_key && pthread_setspecific(errors.key, message) == 0 ? before : message);
}

static int succeed(void)
{
    set_error(NULL);
    return 0;
}

static PRINTF(1) int fail(const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&message, format, arguments);
    va_end(arguments);
    set_error(size < 0 ? NULL : message);
    return -1;
}

void sonde_last_error(char message[SONDE_MESSAGE_BYTES])
{
    (void)snprintf(message, SONDE_MESSAGE_BYTES, "%s", last_error() ?: "");
}

int sonde_start(const char *counters)
{
    SHIELD_CALLER;
    char message[PLAN_MESSAGE_BYTES];
    library_turn_on();
    if (!library.is_on)
        return fail("the process has no thread key to spare");
    return !counters || !*counters || counting_choose(counters, message) ? succeed() : fail("%s", message);
}

static int explain_missing(const struct sum *sum, const char *name, const char *figure)
{
    const struct plan *plan = sum->counting ? &sum->counting->plan : NULL;
    for (size_t i = 0; plan && i < plan->counter_count; i++)
        if (strcmp(plan->counters[i].label, figure) == 0 && counting_problem(&plan->counters[i]))
            return fail("%s is n/a: %s", figure, problem_describe(counting_problem(&plan->counters[i])).why);
    if (!sum->times.ended_calls)
        return fail("no call of a region '%s' has been recorded", name);
    return fail("region '%s' has no figure '%s'", name, figure);
}

int sonde_read(const char *name, const char *figure, double *value)
{
    SHIELD_CALLER;
    if (value)
        *value = NAN;
    if (!name || !figure || !value)
        return fail("sonde_read was given a null pointer");
    char room[NAME_MAX_BYTES + 1];
    struct name sought = name_repair(name, strlen(name), room);
    struct sum sum;
    sum_clear(&sum);
    for (const struct region_thread *thread = threads_first(); thread; thread = thread->next)
        for (const struct node *node = thread->tree.nodes; node; node = node->next)
            if (!node->mistake && name_equals(&sought, &node->name))
                for (const struct account *account = &node->first; account; account = account->next)
                    sum_add(&sum, account);
    if (sum.times.ended_calls)
        *value = sum_figure(&sum, figure).value;
    return isnan(*value) ? explain_missing(&sum, name, figure) : succeed();
}

// It is put together first, so that the tables of several processes do not interleave.
static int put_table(FILE *out, const char *place, bool has_tabs)
{
    char *text = NULL;
    size_t size = 0;
    FILE *draft = open_memstream(&text, &size);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
    bool is_done = draft && table_print(draft, has_tabs);
    uselocale(before);
    if (plain)
        freelocale(plain);
    is_done &= draft && fclose(draft) == 0;
    is_done = is_done && fwrite(text, 1, size, out) == size && fflush(out) == 0;
    free(text);
    return is_done ? succeed() : fail("cannot write to %s: %m", place);
}

int sonde_print(void)
{
    SHIELD_CALLER;
    return put_table(stderr, "stderr", false);
}

int sonde_write(const char *path)
{
    SHIELD_CALLER;
    if (!path)
        return fail("sonde_write was given a null pointer");
    FILE *out = fopen(path, "we");
    if (!out)
        return fail("cannot write to %s: %m", path);
    int rc = put_table(out, path, true);
    return fclose(out) == 0 || rc ? rc : fail("cannot write to %s: %m", path);
}

void alone_start(void)
{
    const char *path = secure_getenv("SONDE_REGIONS");
    if (!path || !*path)
        return;
    char *folder = *path == '/' || strcmp(path, "-") == 0 ? NULL : getcwd(NULL, 0);
    if (asprintf(&wanted.path, "%s%s%s", folder ? folder : "", folder ? "/" : "", path) < 0)
        wanted.path = NULL;
    free(folder);
    wanted.pid = getpid();
    library_turn_on();
}

// The ranks of a job, and the children of a fork, must not write over each other.
static int write_own_file(void)
{
    const char *rank = launcher_rank(environ);
    char pid[16] = "", *path;
    if (getpid() != wanted.pid)
        (void)snprintf(pid, sizeof pid, ".%d", getpid());
    if (asprintf(&path, "%s%s%s%s", wanted.path, rank ? "." : "", rank ? rank : "", pid) < 0)
        return fail("out of memory");
    int rc = sonde_write(path);
    free(path);
    return rc;
}

void alone_finish(void)
{
    SHIELD_CALLER;
    bool has_any = false;
    for (const struct region_thread *thread = threads_first(); thread; thread = thread->next)
        has_any |= thread->tree.nodes != NULL;
    if (!wanted.path || !has_any)
        return;
    if (strcmp(wanted.path, "-") != 0) {
        if (write_own_file() == 0)
            return;
        (void)fprintf(stderr, "sonde: %s\n", last_error() ?: "out of memory");
    }
    sonde_print();
}
