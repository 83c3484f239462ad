// A program built with --coverage adds its counts to each .gcda file as it ends, under a lock, between an
// fdopen and an fclose. We show the collector the file at both moments. The difference is this process's
// alone, whatever earlier runs and other ranks have put there, and the file is never touched.
#include "job/agent/agent.h"
#include "job/agent/thread.h"
#include "job/probe/lookup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { PIECE_BYTES = 4000, PATH_BYTES = 4000 };

// The stream that is being updated. libgcov has one at a time.
static FILE *_Atomic watched_stream;
static int watched_fd;

// Returns the length of the descriptor's path, or 0 if it is not that of a .gcda file.
static size_t gcda_path(int fd, char *path)
{
    static const char folder[] = "/proc/thread-self/fd/", suffix[] = ".gcda";
    char link[sizeof folder + 12], *start = link + sizeof link - 1;
    *start = 0;
    do
        *--start = (char)('0' + fd % 10);
    while (fd /= 10);
    start = memcpy(start - (sizeof folder - 1), folder, sizeof folder - 1);
    long length = SYSCALL(readlinkat, AT_FDCWD, start, path, PATH_BYTES);
    bool is_gcda = length > (long)strlen(suffix) && length < PATH_BYTES &&
                   memcmp(path + length - strlen(suffix), suffix, strlen(suffix)) == 0;
    return is_gcda ? (size_t)length : 0;
}

static void send_piece(enum coverage_piece piece, const char *bytes, size_t size)
{
    struct coverage_record *record =
        this_thread ? thread_reserve(this_thread, RECORD_COVERAGE, sizeof *record + size) : NULL;
    if (!record) {
        channel_note(&agent.channel, NOTE_COVERAGE_LOST, 0);
        return;
    }
    record->piece = piece;
    memcpy(record->bytes, bytes, size);
    thread_commit(this_thread, &record->record);
}

static void send_file(enum coverage_piece piece, int fd, char *room)
{
    for (long at = 0, size; (size = SYSCALL(pread64, fd, room, PIECE_BYTES, at)) > 0; at += size)
        send_piece(piece, room, (size_t)size);
}

// Apart, so that other streams do not need this much stack.
static __attribute__((noinline)) void watch(FILE *stream, int fd)
{
    char room[MAX(PIECE_BYTES, PATH_BYTES)];
    size_t length = gcda_path(fd, room);
    if (!length)
        return;
    send_piece(COVERAGE_PATH, room, length);
    send_file(COVERAGE_BEFORE, fd, room);
    watched_fd = fd;
    watched_stream = stream;
}

static __attribute__((noinline)) void finish_watch(FILE *stream)
{
    char room[PIECE_BYTES];
    watched_stream = NULL;
    if (!agent_is_on() || NEXT(fflush)(stream) != 0)
        return;
    send_file(COVERAGE_AFTER, watched_fd, room);
    send_piece(COVERAGE_END, room, 0);
}

EXPORT FILE *fdopen(int fd, const char *mode)
{
    // By a jump, so that another tool's wrapper sees the true caller.
    if (LIKELY(strcmp(mode, "r+b") != 0 || !agent_is_on()))
        return NEXT(fdopen)(fd, mode);
    FILE *stream = NEXT(fdopen)(fd, mode);
    if (stream)
        watch(stream, fd);
    return stream;
}

EXPORT int fclose(FILE *stream)
{
    if (UNLIKELY(stream == watched_stream && stream))
        finish_watch(stream);
    return NEXT(fclose)(stream);
}
