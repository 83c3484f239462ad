#include "record/symbols/debug_files.h"

#include "core/alloc.h"
#include "core/file.h"

#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

enum { EMBEDDED_LIMIT_BYTES = 256 << 20, UNPACK_STEP_BYTES = 64 << 10 };

// What a candidate must have: the build id, or failing that the checksum.
struct proof {
    struct build_id build_id;
    bool has_checksum;
    uint32_t checksum;
    uint64_t other_than_inode; // a link may have the binary's own name
};

static bool satisfies(const struct binary *file, const struct proof *proof)
{
    if (file->inode == proof->other_than_inode)
        return false;
    if (proof->build_id.size && file->build_id.size)
        return build_id_equal(&proof->build_id, &file->build_id);
    return proof->has_checksum && crc32_z(0, file->bytes, file->size) == proof->checksum;
}

// Takes the path, and gives it back if that is the file.
static char *try_path(char *path, const struct proof *proof, struct binary *found)
{
    AUTO(error_free) struct error *err = binary_open(path, found);
    if (!err && satisfies(found, proof))
        return path;
    binary_close(found);
    free(path);
    return NULL;
}

static char *try_build_id(const struct proof *proof, struct binary *found)
{
    if (!proof->build_id.size)
        return NULL;
    struct buffer path = {0};
    buffer_text(&path, DEBUG_ROOT "/.build-id/");
    for (size_t i = 0; i < proof->build_id.size; i++)
        buffer_format(&path, i ? "%02x" : "%02x/", proof->build_id.bytes[i]);
    buffer_text(&path, ".debug");
    return try_path(path.bytes, proof, found);
}

// With its last slash. Links are relative to the file itself, not to a symbolic link to it.
static char *real_folder(const char *path)
{
    char *real = realpath(path, NULL);
    char *folder = real ? real : text_copy(path);
    folder[path_name(folder) - folder] = '\0';
    return folder;
}

char *debug_file_open(const struct binary *binary, const char *path, struct binary *found)
{
    static const char *const places[] = {"%s%s", "%s.debug/%s", DEBUG_ROOT "%s%s"};
    struct cursor link = section_bytes(section_named(binary->elf, ".gnu_debuglink"));
    const char *name = cursor_string(&link);
    cursor_take(&link, -cursor_offset(&link) & 3);
    uint32_t checksum = (uint32_t)cursor_uint(&link, 4);
    struct proof proof = {binary->build_id, !link.failed, checksum, binary->inode};

    char *result = try_build_id(&proof, found);
    AUTO(text_free) char *folder = result || link.failed ? NULL : real_folder(path);
    for (size_t i = 0; i < COUNT_OF(places) && folder && !result; i++)
        result = try_path(text_format(places[i], folder, name), &proof, found);
    return result;
}

bool debug_file_open_shared(const struct binary *debug, const char *path, struct binary *found)
{
    Elf_Scn *section = section_named(debug->elf, ".gnu_debugaltlink");
    if (!section)
        return true;
    struct cursor link = section_bytes(section);
    const char *name = cursor_string(&link);
    if (link.failed)
        return false;
    struct proof proof = {build_id_from(link.at, cursor_remaining(&link))};
    AUTO(text_free) char *folder = name[0] == '/' ? text_copy("") : real_folder(path);
    AUTO(text_free) char *result = try_path(text_format("%s%s", folder, name), &proof, found);
    if (!result)
        result = try_build_id(&proof, found);
    return result;
}

void debug_file_open_embedded(const struct binary *binary, struct buffer *storage, struct binary *found)
{
    struct cursor packed = section_bytes(section_named(binary->elf, ".gnu_debugdata"));
    if (!cursor_remaining(&packed))
        return;
    AUTO(lzma_end) lzma_stream stream = {.next_in = packed.start, .avail_in = cursor_remaining(&packed)};
    lzma_ret status = lzma_stream_decoder(&stream, EMBEDDED_LIMIT_BYTES, 0);
    while (status == LZMA_OK && storage->size < EMBEDDED_LIMIT_BYTES) {
        stream.next_out = (uint8_t *)buffer_extend(storage, UNPACK_STEP_BYTES);
        stream.avail_out = UNPACK_STEP_BYTES;
        status = lzma_code(&stream, LZMA_FINISH);
        buffer_truncate(storage, stream.total_out);
    }
    if (status != LZMA_STREAM_END)
        return;
    struct error *err = binary_open_image(storage->bytes, storage->size, found);
    error_free(&err);
}
