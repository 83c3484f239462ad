#include "record/collect/counts/gcov.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OUTPUT_BYTES = 1 << 30 };

// gcov wants each .gcda beside its .gcno, and the user's own must stay as they are.
struct scratch {
    char *folder;
    VEC(char *) files;
};

// A batch job may inherit a TMPDIR that only its login node has.
static bool scratch_make(struct scratch *scratch, const char *parent)
{
    if (!parent || !*parent)
        return false;
    text_free(&scratch->folder);
    scratch->folder = text_format("%s/sonde-XXXXXX", parent);
    return mkdtemp(scratch->folder);
}

static const char *scratch_path(struct scratch *scratch, size_t number, const char *suffix)
{
    VEC_PUSH(&scratch->files, text_format("%s/%zu.%s", scratch->folder, number, suffix));
    return scratch->files.items[scratch->files.count - 1];
}

static void scratch_remove(struct scratch *scratch)
{
    VEC_EACH (file, &scratch->files) {
        unlink(*file);
        text_free(file);
    }
    rmdir(scratch->folder);
    text_free(&scratch->folder);
    vec_free(&scratch->files);
}

static struct error *check_notes(const char *path, struct covered_object *object)
{
    struct {
        uint32_t magic, version, stamp;
    } header = {0};
    struct stat status;
    AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) < 0 || read(fd, &header, sizeof header) < 0)
        return error_from_errno("%s", path);
    object->compiled_ns = timespec_ns(status.st_mtim);
    if (header.stamp != object->sum.stamp)
        return error_new("%s is stale: it is from another compilation than the program that ran", path);
    return NULL;
}

static struct error *lay_out(struct scratch *scratch, size_t number, struct covered_object *object,
                             const char **data)
{
    AUTO(text_free) char *notes = text_format("%.*sno", (int)strlen(object->path) - 2, object->path);
    struct error *err = check_notes(notes, object);
    if (err)
        return err;
    *data = scratch_path(scratch, number, "gcda");
    AUTO(fd_close) int fd = open(*data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 ||
        file_write_all(fd, object->sum.words.items, object->sum.words.count * sizeof(uint32_t)) < 0 ||
        symlink(notes, scratch_path(scratch, number, "gcno")) < 0)
        return error_from_errno("%s", *data);
    return NULL;
}

// Zero or an errno, as from posix_spawn.
static int run_into(const char **arguments, const char *output, int *wait_status)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int rc = posix_spawnp(&pid, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return rc ? rc : waitpid(pid, wait_status, 0) < 0 ? errno : 0;
}

static struct error *parse_output(const char *path, const char *program, unsigned major, json_t *documents)
{
    AUTO(buffer_free) struct buffer text = {0};
    struct error *err = file_read(path, MOST_OUTPUT_BYTES, &text);
    for (char *rest = text.bytes, *line; !err && (line = strsep(&rest, "\n"));) {
        json_t *document = json_loads(line, 0, NULL);
        if (!document)
            continue;
        const char *version = json_string_value(json_object_get(document, "gcc_version")) ?: "?";
        if (strtoul(version, NULL, 10) != major)
            err = error_new("%s is that of GCC %s, and the program was built by GCC %u; set GCOV to its gcov",
                            program, version, major);
        json_array_append_new(documents, document);
    }
    return err;
}

struct error *gcov_run(struct covered_object *objects, size_t count, json_t **documents)
{
    enum { OPTIONS = 3 };
    *documents = json_array();
    AUTO(scratch_remove)
    struct scratch scratch = {0};
    if (!scratch_make(&scratch, getenv("TMPDIR")) && !scratch_make(&scratch, "/tmp"))
        return error_from_errno("%s", scratch.folder);
    AUTO(alloc_free) const char **arguments = alloc_zeroed(OPTIONS + count + 1, sizeof *arguments);
    for (size_t i = 0; i < count; i++) {
        struct error *err = lay_out(&scratch, i, &objects[i], &arguments[OPTIONS + i]);
        if (err)
            return err;
    }
    AUTO(text_free) char *matching = text_format("gcov-%u", objects->sum.gcc_major);
    const char *output = scratch_path(&scratch, 0, "json");
    arguments[0] = getenv("GCOV") ?: matching;
    arguments[1] = "--json-format";
    arguments[2] = "--stdout";
    int wait_status = 0, rc = run_into(arguments, output, &wait_status);
    if (rc == ENOENT && arguments[0] == matching) {
        arguments[0] = "gcov";
        rc = run_into(arguments, output, &wait_status);
    }
    if (rc)
        return error_new("cannot run %s: %s", arguments[0], strerror(rc));
    struct error *err = parse_output(output, arguments[0], objects->sum.gcc_major, *documents);
    if (!err && (wait_status || json_array_size(*documents) != count))
        return error_new("%s cannot read these files of GCC %u; set GCOV to its gcov", arguments[0],
                         objects->sum.gcc_major);
    return err;
}
