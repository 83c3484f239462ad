#include "record/symbols/source/sources.h"

#include "base/clock.h"
#include "base/words.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/worker.h"
#include "profile/ownership.h"
#include "record/secrets/secrets.h"
#include "record/symbols/source/function_end.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILE_LIMIT_BYTES = 16 << 20,
    CACHE_LIMIT_BYTES = 4 << 20,
    LEAST_READ_BYTES = 4 << 10,
    LINE_BYTES = 40,   // a guess
    PIECE_LINES = 200, // a longer function is kept in pieces, so that its frames still share rows
    CONTEXT_LINES = 3,
    MOST_LOOP_LINES = 40,
};

// A path, as a binary of one age names it.
struct mention {
    uint64_t binary_modified_ns;
    uint32_t path;
    uint32_t file;
};

struct stamp {
    uint64_t inode, size_bytes, modified_ns;
};

struct text {
    uint32_t file;
    bool is_own, is_usable;
    struct stamp stamp;
    struct buffer contents;
    VEC(uint32_t) line_starts; // of the part that has been read
};

struct measured_function {
    uint32_t function;
    uint32_t line_count;
};

struct span {
    uint32_t first, last;
};

struct excerpt {
    uint32_t file;
    struct span span;
    uint32_t text; // string
};

struct sources {
    struct profile *profile;
    const char *own_directories;
    size_t own_size;
    struct table mentions, texts, functions, excerpts;
    size_t cached_bytes;
};

struct sources *sources_new(struct profile *profile, const char *own_directories, size_t own_size)
{
    struct sources *sources = alloc_zeroed(1, sizeof *sources);
    *sources = (struct sources){
        .profile = profile,
        .own_directories = own_directories,
        .own_size = own_size,
        .mentions = TABLE_OF(struct mention, file),
        .texts = TABLE_OF(struct text, is_own),
        .functions = TABLE_OF(struct measured_function, line_count),
        .excerpts = TABLE_OF(struct excerpt, text),
    };
    return sources;
}

static void drop_contents(struct sources *sources)
{
    TABLE_EACH (struct text, text, &sources->texts) {
        buffer_free(&text->contents);
        vec_free(&text->line_starts);
    }
    sources->cached_bytes = 0;
}

void sources_free(struct sources **sources)
{
    if (!*sources)
        return;
    drop_contents(*sources);
    table_free(&(*sources)->mentions);
    table_free(&(*sources)->texts);
    table_free(&(*sources)->functions);
    table_free(&(*sources)->excerpts);
    free(*sources);
    *sources = NULL;
}

// A relative path is relative to some build folder, and whatever it leads to from here is another file.
static bool read_stamp(const char *path, struct stamp *stamp)
{
    struct stat status;
    worker_unlock(path);
    bool is_file = path[0] == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    worker_lock();
    if (!is_file)
        return false;
    *stamp = (struct stamp){status.st_ino, (uint64_t)status.st_size, timespec_ns(status.st_mtim)};
    return true;
}

uint32_t sources_file(struct sources *sources, const char *path, uint64_t binary_modified_ns)
{
    struct mention key = {binary_modified_ns, profile_intern(sources->profile, path)};
    struct mention *mention = table_upsert(&sources->mentions, &key, NULL);
    if (mention->file || !key.path)
        return mention->file;
    struct stamp stamp = {0};
    struct file file = {key.path};
    if (!read_stamp(path, &stamp))
        file.flags = FILE_MISSING;
    else if (binary_modified_ns && stamp.modified_ns > binary_modified_ns)
        file.flags = FILE_NEWER;
    mention->file = profile_define(sources->profile, ROW_FILE, &file);

    bool added;
    struct text *text = table_upsert(&sources->texts, &mention->file, &added);
    if (added) {
        text->is_own = path_is_own(path, sources->own_directories, sources->own_size);
        text->is_usable = stamp.size_bytes > 0 && stamp.size_bytes <= FILE_LIMIT_BYTES;
        text->stamp = stamp;
    }
    return mention->file;
}

static bool is_unchanged(const struct text *text, const char *path)
{
    struct stamp now;
    return read_stamp(path, &now) && memcmp(&now, &text->stamp, sizeof now) == 0;
}

// Reads on, until it has the file's first `size` bytes.
static bool read_text(struct sources *sources, struct text *text, const char *path, size_t size)
{
    size_t start = text->contents.size, more = size - start;
    char *bytes = buffer_extend(&text->contents, more);
    sources->cached_bytes += more;
    worker_unlock(path);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_text = pread(fd, bytes, more, (off_t)start) == (ssize_t)more && strlen(bytes) == more;
    fd_close(&fd);
    worker_lock();
    if (!start)
        VEC_PUSH(&text->line_starts, 0);
    for (const char *end = bytes; is_text && (end = strchr(end, '\n'));)
        if ((size_t)(++end - text->contents.bytes) < text->stamp.size_bytes)
            VEC_PUSH(&text->line_starts, (uint32_t)(end - text->contents.bytes));
    return is_text;
}

// Of a library's file only one line is kept, so it is read no further than that. An import meets hundreds.
static struct text *usable_text(struct sources *sources, uint32_t file, uint32_t line)
{
    struct text *text = table_find(&sources->texts, &file);
    if (!text || !text->is_usable)
        return NULL;
    if (sources->cached_bytes > CACHE_LIMIT_BYTES && !text->contents.size)
        drop_contents(sources);
    const char *path = profile_string(sources->profile, profile_file(sources->profile, file)->path);
    if (text->is_own && text->contents.size)
        text->is_usable = is_unchanged(text, path);
    while (text->is_usable && text->contents.size < text->stamp.size_bytes &&
           text->line_starts.count <= line) {
        size_t size = text->is_own ? SIZE_MAX
                                   : text->contents.size * 5 / 4 + LEAST_READ_BYTES +
                                         (line - text->line_starts.count) * LINE_BYTES;
        // The first look keeps us from opening what has become a device. The second sees a write meanwhile.
        text->is_usable = is_unchanged(text, path) &&
                          read_text(sources, text, path, MIN(size, text->stamp.size_bytes)) &&
                          is_unchanged(text, path);
    }
    return text->is_usable ? text : NULL;
}

static const char *line_of(const struct text *text, uint32_t number)
{
    return text->contents.bytes + text->line_starts.items[number - 1];
}

// A script's top level has the line of whatever comes first in it, which may be a block round all the rest.
static bool is_top_level(const char *function)
{
    return strcmp(function, "<module>") == 0 || strcmp(function, "<top level>") == 0;
}

// From the head of the innermost loop around a line, by their indentation. The advice reads it, and the head
// of a loop with a slow body may get no sample of its own.
static struct span span_from_loop(const struct text *text, uint32_t last)
{
    size_t depth = strspn(line_of(text, last), " \t");
    for (uint32_t number = last - 1; depth && number && last - number <= MOST_LOOP_LINES; number--) {
        const char *line = line_of(text, number);
        size_t indent = strspn(line, " \t");
        if (indent >= depth || strchr("#\r\n", line[indent]))
            continue;
        const char *rest = text_after(line + indent, "for") ?: text_after(line + indent, "while");
        if (rest && (*rest == ' ' || *rest == '('))
            return (struct span){number, last};
        depth = indent;
    }
    return (struct span){last, last};
}

static struct span span_to_keep(struct sources *sources, const struct text *text, const struct frame *frame)
{
    const struct function *function = profile_function(sources->profile, frame->function);
    struct span line = {frame->line, frame->line};
    if (text->is_own && is_top_level(profile_string(sources->profile, function->name)))
        return span_from_loop(text, frame->line);
    if (!text->is_own || function->file != frame->file || !function->line || function->line > frame->line)
        return line;
    bool added;
    struct measured_function *measured = table_upsert(&sources->functions, &frame->function, &added);
    if (added)
        measured->line_count = function_line_count(line_of(text, function->line), function->language);
    uint32_t offset = frame->line - function->line, piece = offset - offset % PIECE_LINES;
    if (offset >= measured->line_count)
        return line;
    return (struct span){function->line + (uint32_t)since(CONTEXT_LINES, piece),
                         function->line + MIN(piece + PIECE_LINES + CONTEXT_LINES, measured->line_count) - 1};
}

// The string of those lines, with their secrets masked. Many frames ask for the same.
static uint32_t text_of_span(struct sources *sources, const struct text *text, struct span span)
{
    struct excerpt *excerpt = table_upsert(&sources->excerpts, &(struct excerpt){text->file, span}, NULL);
    if (excerpt->text)
        return excerpt->text;
    AUTO(buffer_free) struct buffer lines = {0};
    for (uint32_t number = span.first; number <= span.last; number++) {
        secrets_mask_line(line_of(text, number), number > 1 ? line_of(text, number - 1) : NULL, &lines);
        buffer_text(&lines, "\n");
    }
    return excerpt->text = profile_intern_bytes(sources->profile, lines.bytes, lines.size);
}

bool sources_excerpt(struct sources *sources, uint32_t frame, struct source *excerpt)
{
    const struct frame row = *profile_frame(sources->profile, frame);
    const struct text *text = row.line ? usable_text(sources, row.file, row.line) : NULL;
    if (!text || row.line > text->line_starts.count)
        return false;
    struct span span = span_to_keep(sources, text, &row);
    *excerpt = (struct source){text->file, span.first, text_of_span(sources, text, span)};
    return true;
}
