#include "base/program.h"

#include "base/compiler.h"
#include "base/descriptors.h"
#include "base/hash.h"
#include "base/syscall.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The kernel's limits.
enum { FIRST_LINE_BYTES = 256, MOST_INTERPRETERS = 5 };

extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden"))); // our own, from the linker

union beginning {
    Elf64_Ehdr header;
    char text[FIRST_LINE_BYTES + 1];
};

static void read_beginning(long fd, union beginning *beginning)
{
    memset(beginning, 0, sizeof *beginning);
    SYSCALL(pread64, fd, beginning, FIRST_LINE_BYTES, 0);
}

// The path may lie in `beginning`. To close any descriptor of a file gives up the process's record locks on
// it (see fcntl(2)), so one that is open is not opened again.
static bool open_and_read(const char *path, union beginning *beginning)
{
    long own = descriptors_find(path);
    if (own >= 0) {
        read_beginning(own, beginning);
        return true;
    }
    long fd = SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    read_beginning(fd, beginning);
    SYSCALL(close, fd);
    return true;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static const char *interpreter_of(char *script)
{
    char *start = script + strlen("#!");
    while (is_blank(*start))
        start++;
    char *end = start;
    while (*end && *end != '\n' && !is_blank(*end))
        end++;
    *end = 0;
    return start;
}

static bool is_elf(const union beginning *beginning)
{
    return memcmp(beginning->header.e_ident, ELFMAG, SELFMAG) == 0;
}

static bool begins_foreign(union beginning *beginning)
{
    for (int depth = 0; memcmp(beginning->text, "#!", strlen("#!")) == 0; depth++)
        if (depth == MOST_INTERPRETERS || !open_and_read(interpreter_of(beginning->text), beginning))
            return false;
    const Elf64_Ehdr *header = &beginning->header;
    return is_elf(beginning) &&
           (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != __ehdr_start.e_machine);
}

// It changes when the file does. 0 if there is no such file.
static __attribute__((noinline)) uint64_t mark_of(const char *path)
{
    struct statx file = {0};
    if (SYSCALL(statx, AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO | STATX_SIZE | STATX_CTIME, &file) < 0)
        return 0;
    uint64_t mark =
        hash_mix(hash_mix(0, (uint64_t)file.stx_dev_major << 32 | file.stx_dev_minor), file.stx_ino);
    return hash_mix(hash_mix(mark, file.stx_size),
                    (uint64_t)file.stx_ctime.tv_sec << 32 | file.stx_ctime.tv_nsec);
}

bool program_is_foreign(const char *path, struct native_programs *known)
{
    uint64_t mark = known ? mark_of(path) : 0;
    _Atomic uint64_t *slot = mark ? &known->marks[mark % COUNT_OF(known->marks)] : NULL;
    union beginning beginning;
    if ((slot && *slot == mark) || !open_and_read(path, &beginning))
        return false;
    // A script's mark does not change when its interpreter does.
    bool is_program = is_elf(&beginning), is_foreign = begins_foreign(&beginning);
    if (slot && is_program && !is_foreign)
        *slot = mark;
    return is_foreign;
}

bool program_is_foreign_at(int fd)
{
    union beginning beginning;
    read_beginning(fd, &beginning);
    return begins_foreign(&beginning);
}

static size_t length_before(const char *text, char end)
{
    size_t length = 0;
    while (text[length] && text[length] != end)
        length++;
    return length;
}

#define USUAL_FOLDERS "/bin:/usr/bin"

size_t program_path_bytes(const char *name, const char *folders)
{
    size_t longest = 0;
    for (const char *folder = folders ?: USUAL_FOLDERS; *folder; folder += *folder == ':') {
        size_t size = length_before(folder, ':');
        longest = MAX(longest, size);
        folder += size;
    }
    return longest + strlen(name) + sizeof "/";
}

void program_find(const char *name, const char *folders, char *path)
{
    size_t name_bytes = strlen(name) + 1;
    if (name[length_before(name, '/')]) {
        memcpy(path, name, name_bytes);
        return;
    }
    for (const char *folder = folders ?: USUAL_FOLDERS;; folder++) {
        size_t size = length_before(folder, ':'), start = size ? size + 1 : 0;
        memcpy(path, folder, size);
        path[size] = '/';
        memcpy(path + start, name, name_bytes);
        if (SYSCALL(faccessat, AT_FDCWD, path, X_OK) == 0)
            return;
        folder += size;
        if (!*folder)
            break;
    }
    *path = 0;
}
