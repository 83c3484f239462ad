#include "record/collect/counts/gmon.h"

#include "base/a64.h"
#include "base/clock.h"
#include "base/cursor.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/collect/naming/binaries.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { GMON_VERSION = 1, SPARE_BYTES = 12, UNIT_BYTES = 16, ADDRESS_BYTES = 8, MOST_BYTES = 1 << 30 };
enum { TAG_HISTOGRAM, TAG_ARC };

enum { LONGEST_CALL_BYTES = 6 };

struct reader {
    struct cursor in;
    struct binaries binaries;
    struct job_binary *binary;
    uint32_t thread;
    bool is_foreign; // something in the file does not fit the program
};

static uint32_t stack_at(struct reader *reader, uint32_t parent, uint64_t address)
{
    return binaries_extend_stack(&reader->binaries, parent,
                                 binaries_locate(&reader->binaries, reader->binary, address, 0));
}

// The range is that of the program's code, with its end rounded up to a word.
static void read_histogram(struct reader *reader)
{
    struct cursor *in = &reader->in;
    uint64_t low = cursor_uint(in, ADDRESS_BYTES), high = cursor_uint(in, ADDRESS_BYTES);
    uint64_t bins = cursor_uint(in, 4), rate_hz = cursor_uint(in, 4);
    cursor_take(in, UNIT_BYTES);
    in->failed |= !rate_hz || high <= low;
    char byte;
    reader->is_foreign |= !symbols_read_code(reader->binary->symbols, high - sizeof(uint32_t), &byte, 1);
    for (uint64_t bin = 0; bin < bins && !in->failed; bin++) {
        uint64_t count = cursor_uint(in, 2);
        if (!count)
            continue;
        uint64_t address = low + (uint64_t)((unsigned __int128)(high - low) * (2 * bin + 1) / bins / 2);
        struct sample sample = {.thread = reader->thread,
                                .stack = stack_at(reader, 0, address),
                                .count = count,
                                .weight = count * (NS_PER_S / NS_PER_US) / rate_hz};
        profile_add(reader->binaries.profile, ROW_SAMPLE, &sample);
    }
}

// mcount is called directly or through the table of addresses, or by a call that the linker has shortened.
static bool follows_call(const struct reader *reader, uint64_t address)
{
    uint32_t word;
    if (symbols_machine(reader->binary->symbols) == EM_AARCH64)
        return symbols_read_code(reader->binary->symbols, address - sizeof word, &word, sizeof word) &&
               (a64_is_call(word) || a64_is_indirect_call(word));
    uint8_t code[LONGEST_CALL_BYTES];
    return symbols_read_code(reader->binary->symbols, address - sizeof code, code, sizeof code) &&
           (code[1] == 0xe8 || (code[0] == 0xff && code[1] == 0x15) || (code[0] == 0xe8 && code[5] == 0x90));
}

// glibc rounds the address down to 16 bytes, which may hold several lines, so only the function is known.
static uint32_t caller_at(struct reader *reader, uint64_t address)
{
    struct binaries *binaries = &reader->binaries;
    const struct location *location = binaries_locate(binaries, reader->binary, address, 0);
    struct frame frame = {
        profile_frame(binaries->profile, binaries->frames.items[location->first_frame])->function};
    return profile_define(binaries->profile, ROW_STACK,
                          &(struct stack){0, profile_define(binaries->profile, ROW_FRAME, &frame)});
}

static void read_arc(struct reader *reader)
{
    struct profile *profile = reader->binaries.profile;
    uint64_t caller = cursor_uint(&reader->in, ADDRESS_BYTES),
             callee = cursor_uint(&reader->in, ADDRESS_BYTES);
    uint64_t count = cursor_uint(&reader->in, 4);
    reader->is_foreign |= !follows_call(reader, callee);
    struct tally tally = {.thread = reader->thread,
                          .kind = TALLY_CALLS,
                          .forms = profile_intern(profile, "s"),
                          .stack = stack_at(reader, caller_at(reader, caller), callee - 1)};
    profile_add(profile, ROW_COUNT, &(struct count){0, count, profile_define(profile, ROW_TALLY, &tally)});
}

static struct error *read_records(struct reader *reader, const char *program, const char *path)
{
    struct cursor *in = &reader->in;
    const char *magic = cursor_take(in, 4);
    if (!magic || memcmp(magic, "gmon", 4) != 0 || cursor_uint(in, 4) != GMON_VERSION)
        return error_new("%s is not a gmon.out; give a program, and then the gmon.out that it wrote", path);
    cursor_take(in, SPARE_BYTES);
    while (cursor_remaining(in) && !in->failed && !reader->is_foreign) {
        uint64_t tag = cursor_uint(in, 1);
        if (tag > TAG_ARC)
            return error_new("%s has a record of kind %ju, which sonde cannot read", path, (uintmax_t)tag);
        (tag == TAG_ARC ? read_arc : read_histogram)(reader);
    }
    if (in->failed)
        return error_new("%s is damaged or cut short", path);
    return reader->is_foreign
               ? error_new("%s was written by another program than %s, or by another build of it", path,
                           program)
               : NULL;
}

struct error *gmon_read(const char *program, const char *path, struct profile **profile)
{
    AUTO(buffer_free) struct buffer contents = {0};
    struct error *err = file_read(path, MOST_BYTES, &contents);
    struct stat built, written;
    if (err || stat(program, &built) < 0 || stat(path, &written) < 0)
        return err ? err : error_from_errno("%s", program);

    *profile = profile_new();
    uint32_t command = profile_intern_bytes(*profile, program, strlen(program) + 1);
    uint32_t rank = profile_define(*profile, ROW_RANK, &(struct rank){.command = command});
    uint32_t process =
        profile_define(*profile, ROW_PROCESS, &(struct process){.rank = rank, .command = command});
    AUTO(sources_free) struct sources *sources = sources_new(*profile, NULL, 0);
    struct reader reader = {cursor_over(contents.bytes, contents.size),
                            .thread =
                                profile_define(*profile, ROW_THREAD, &(struct thread){.process = process})};
    binaries_open(&reader.binaries, *profile, sources);
    struct file_identity identity = {.inode = built.st_ino,
                                     .size_bytes = (uint64_t)built.st_size,
                                     .modified_ns = timespec_ns(built.st_mtim)};
    reader.binary = binaries_find(&reader.binaries, program, &identity, true);
    binaries_module(&reader.binaries, reader.binary, 0);
    err = reader.binary->symbols
              ? read_records(&reader, program, path)
              : error_new("%s is not a program; give a program, and then its gmon.out", program);
    binaries_close(&reader.binaries);
    if (!err && timespec_ns(built.st_mtim) > timespec_ns(written.st_mtim))
        VEC_PUSH(&(*profile)->problems,
                 text_format("%s is newer than %s. If it was rebuilt, the figures are not its own.", program,
                             path));
    return err;
}
