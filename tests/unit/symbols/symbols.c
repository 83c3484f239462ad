// Asks for every address of small programs that real compilers and linkers make.
#include "record/symbols/symbols.h"
#include "core/file.h"
#include "record/symbols/guard.h"
#include "scratch.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>

enum { ADDRESS_LIMIT = 0x2000 };

static const char program[] =
    "cat >a.c <<END\n"
    "#include <stdio.h>\n"
    "volatile int sink;\n"
    "static inline __attribute__((always_inline)) void leaf(void) {\n"
    "    sink = 7; }\n"
    "static __attribute__((noinline)) void hidden(void) {\n"
    "    leaf(); }\n"
    "void __inner_name(void) { sink = 1; }\n"
    "void known(void) __attribute__((weak, alias(\"__inner_name\")));\n"
    "int main(void) { hidden(); return puts(\"\"); }\n"
    "END\n"
    "gcc -O1 -g -pie -fPIE -rdynamic -Wl,--build-id a.c -o full; sed s/hidden/secret/g a.c >b.c\n"
    "gcc -O1 -g -pie -fPIE -rdynamic -Wl,--build-id b.c -o other\n";

#define INLINED "\nhidden a.c:6 > leaf a.c:4\n"

static int start(void **state)
{
    int status = scratch_enter(state);
    shell(program);
    return status;
}

static struct symbols *opened(const char *path)
{
    struct symbols *symbols;
    assert_null(symbols_open(path, path, &(struct file_identity){0}, &symbols));
    return symbols;
}

static void describe(const struct symbol_location *location, struct buffer *text)
{
    for (const struct symbol_frame *frame = location->frames; frame < location->frames + location->count;
         frame++) {
        buffer_text(text, frame > location->frames ? " > " : "");
        buffer_text(text, frame->name ? frame->name : location->end ? "(bounded)" : "(unknown)");
        if (frame->file)
            buffer_format(text, " %s:%u", path_name(frame->file), frame->line);
    }
    buffer_text(text, "\n");
}

// A line for each address. It lasts until the next call.
static const char *listing(struct symbols *symbols, uint64_t step)
{
    static struct buffer text;
    buffer_truncate(&text, 0);
    for (uint64_t address = 0; address < ADDRESS_LIMIT; address += step) {
        struct symbol_location location;
        symbols_locate(symbols, address, &location);
        assert_in_range(location.count, 1, SYMBOL_MAX_FRAMES);
        assert_true(!location.end || (location.start <= address && address < location.end));
        describe(&location, &text);
    }
    return text.bytes;
}

// The script makes `app`, whose listing must have one text and lack another.
static void check(const char *script, uint32_t flags, const char *present, const char *absent)
{
    shell("rm -rf app app.* .debug");
    shell(script);
    AUTO(symbols_free) struct symbols *symbols = opened("app");
    const char *text = listing(symbols, 1);
    if (!strstr(text, present) || (absent && strstr(text, absent)))
        fail_msg("expected \"%s\" and not \"%s\" after: %s", present, absent ? absent : "", script);
    assert_int_equal(symbols_flags(symbols), flags | MODULE_PROGRAM);
}

#define COMPILE " -O1 -pie -fPIE a.c -o app"
#define SPLIT_OFF \
    "objcopy --only-keep-debug app app.debug; strip app; objcopy --add-gnu-debuglink=app.debug app;"

TEST(every_form_of_debug_information_gives_inlined_frames)
{
    static const char *const scripts[] = {
        "gcc -gdwarf-4" COMPILE,
        "gcc -gdwarf-5 -gdwarf64" COMPILE,
        "gcc -g -flto" COMPILE,
        "gcc -g -gz" COMPILE,
        "gcc -gdwarf-4 -gsplit-dwarf" COMPILE,
        "gcc -gdwarf-5 -gsplit-dwarf" COMPILE,
        "clang -gdwarf-4" COMPILE,
        "clang -gdwarf-5 -ffunction-sections" COMPILE,
        "echo 'int more() { return 1; }' >more.c; gcc -g -c more.c; clang -g more.o" COMPILE,
        "objcopy --compress-debug-sections=zlib-gnu full app",
        "objcopy --compress-debug-sections=zstd full app || cp full app", // before binutils 2.40
        "cp full app;" SPLIT_OFF,
        "gcc -g -Wl,--build-id=none" COMPILE ";" SPLIT_OFF "mkdir .debug; mv app.debug .debug",
        "cp full app; cp full app.twin; dwz -m app.shared app app.twin",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        check(scripts[i], 0, INLINED, NULL);
}

TEST(debug_files_of_another_build_are_refused)
{
    uint32_t bare = MODULE_NO_LINES | MODULE_STRIPPED;
    check("cp full app;" SPLIT_OFF "cp other app.debug", bare, "\nmain\n", "secret");
    check("gcc -g -Wl,--build-id=none" COMPILE ";" SPLIT_OFF "cp other app.debug", bare, "(bounded)",
          "secret");
    check("cp full app; cp full app.twin; dwz -m app.shared app app.twin; cp other app.shared",
          MODULE_NO_LINES, "\nhidden\n", "a.c");
    check("gcc -g -gsplit-dwarf -O1 -c b.c -o app.o; mv app.dwo b.dwo; gcc -g -gsplit-dwarf -O1 -fPIE -c a.c "
          "-o app.o;"
          "gcc -pie app.o -o app; mv b.dwo app.dwo",
          0, "\nhidden a.c:4\n", "secret");
}

TEST(discarded_code_lends_no_names_or_lines)
{
    shell("(echo 'extern volatile int sink; void dropped(void) {'; seq -f 'sink = %g;' 900; echo '}'; cat "
          "a.c) |"
          "sed '903s/^/#line 1 \"a.c\"\\n/' >big.c");
    check("gcc -g -O1 -pie -fPIE -ffunction-sections -Wl,--gc-sections big.c -o app", 0, INLINED, "big.c");
    check("clang -g -O1 -pie -fPIE -ffunction-sections -Wl,--gc-sections big.c -o app", 0, INLINED,
          "dropped");
}

TEST(symbols_name_their_own_code_alone)
{
    uint32_t bare = MODULE_NO_LINES | MODULE_STRIPPED;
    check("strip -g full -o app", MODULE_NO_LINES, "\nknown\n", "__inner_name");
    check("strip full -o app", bare, "(bounded)\nknown\n", "hidden");
    check("strip full -o app", bare, "\nputs@plt\n", NULL);
    check("strip -g full -o app.mini; xz app.mini; strip full -o app;"
          "objcopy --add-section .gnu_debugdata=app.mini.xz app",
          MODULE_NO_LINES, "\nhidden\n", NULL);
    check("printf '.text\\n.globl sizeless\\nsizeless: .cfi_startproc; nop; ret; .cfi_endproc\\n"
          ".cfi_startproc; ret; .cfi_endproc\\n' >app.s; gcc -Wa,--noexecstack app.s" COMPILE,
          MODULE_NO_LINES, "\nsizeless\nsizeless\n(bounded)\n", NULL);
}

TEST(variants_have_the_name_of_what_they_stand_for)
{
    static const char *const compilers[] = {"gcc", "aarch64-linux-gnu-gcc"};
    shell("cat >v.c <<END\n"
          "static volatile int sink;\n"
          "static void wide(void) { sink = 1; }\n"
          "static void narrow(void) { sink = 2; }\n"
          "static void *pick(void) { return sink ? wide : narrow; }\n"
          "void compare(void) __attribute__((ifunc(\"pick\")));\n"
          "void old(void) __attribute__((weak, alias(\"compare\")));\n"
          "END\n");
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        AUTO(text_free)
        char *script = text_format("c=$(command -v %s || echo gcc); $c -O2 -fPIC -shared v.c -o v.so\n"
                                   "nm v.so | awk '/ (wide|narrow)$/ { print $1 }' >starts\n"
                                   "$c -O2 -fPIC -shared -s v.c -o v.so",
                                   compilers[i]);
        shell(script);
        AUTO(symbols_free) struct symbols *symbols = opened("v.so");
        AUTO(buffer_free) struct buffer starts = {0};
        assert_null(file_read("starts", 100, &starts));
        char *next = starts.bytes;
        for (int variant = 0; variant < 2; variant++) {
            struct symbol_location location;
            symbols_locate(symbols, strtoull(next, &next, 16) + 4, &location);
            assert_string_equal(location.frames[0].name ?: "", "compare");
        }
    }
}

TEST(only_the_expected_file_is_opened)
{
    static const struct file_identity wrong[] = {
        {.build_id_size = 20}, {.inode = 1}, {.size_bytes = 1}, {.modified_ns = 1}};
    struct symbols *symbols;
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        AUTO(error_free) struct error *err = symbols_open("full", "full", &wrong[i], &symbols);
        assert_string_equal(err->message, "full: it has changed since it was loaded");
    }
    shell("mkfifo fifo; touch empty");
    static const char *const others[] = {"a.c", "fifo", "empty", ".", "none"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        AUTO(error_free)
        struct error *err = symbols_open(others[i], others[i], &(struct file_identity){0}, &symbols);
        assert_non_null(err);
    }
}

TEST(a_rebuild_gives_the_old_names_or_none)
{
    guard_install(); // cmocka takes the signals for each test
    static const struct {
        const char *script;
        bool keeps_names;
    } rebuilds[] = {
        {"rm app", true},
        {"cp other new; mv new app", true},
        {"touch -d tomorrow app", true},
        {"cp other app", false},
        {": >app", false},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(rebuilds); i++) {
        shell("cp full app; touch -d yesterday app");
        AUTO(symbols_free) struct symbols *symbols = opened("app");
        if (i % 2)
            listing(symbols, 1);
        shell(rebuilds[i / 2].script);
        const char *text = listing(symbols, 1);
        assert_null(strstr(text, "secret"));
        assert_int_equal(!!strstr(text, INLINED), rebuilds[i / 2].keeps_names);
        assert_int_equal(symbols_flags(symbols),
                         rebuilds[i / 2].keeps_names ? MODULE_PROGRAM : MODULE_UNREADABLE);
    }
}

TEST(code_is_copied_from_within_the_file)
{
    AUTO(symbols_free) struct symbols *symbols = opened("full");
    char bytes[SELFMAG];
    assert_true(symbols_read_code(symbols, 0, bytes, sizeof bytes));
    assert_memory_equal(bytes, ELFMAG, sizeof bytes);
    assert_false(symbols_read_code(symbols, 1 << 30, bytes, sizeof bytes));
}

TEST(the_vdso_has_names)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    AUTO(symbols_free) struct symbols *symbols = NULL;
    assert_null(symbols_open_image(header, size, &symbols));
    assert_non_null(strstr(listing(symbols, 1), "clock_gettime\n")); // aarch64's begins with __kernel_
}

static void write_damaged(const struct buffer *original, uint64_t *seed)
{
    AUTO(buffer_free) struct buffer copy = {0};
    buffer_append(&copy, original->bytes, original->size);
    // Most of a small file is padding, so the damage goes where there is something to hit.
    for (uint64_t hits = 1 + random_next(seed) % 24; hits > 0;) {
        char *place = &copy.bytes[random_next(seed) % copy.size];
        if (*place || place[1]) {
            *place = (char)(random_next(seed) % 4 ? random_next(seed) : 0xff);
            hits--;
        }
    }
    AUTO(fd_close) int fd = open("damaged", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    size_t size = random_next(seed) % 16 ? copy.size : random_next(seed) % copy.size;
    assert_int_equal(file_write_all(fd, copy.bytes, size), 0);
}

// A fault that the guard caught would show as MODULE_UNREADABLE.
TEST(damage_causes_no_fault)
{
    guard_install(); // cmocka takes the signals for each test
    enum { ROUNDS = 500 };
    shell("clang -g" COMPILE);
    uint64_t seed = 3;
    AUTO(buffer_free) struct buffer original = {0};
    for (int round = 0; round < ROUNDS; round++) {
        assert_null(file_read(round % 2 ? "full" : "app", 1 << 20, &original));
        write_damaged(&original, &seed);
        AUTO(symbols_free) struct symbols *symbols = NULL;
        AUTO(error_free)
        struct error *err = symbols_open("damaged", "damaged", &(struct file_identity){0}, &symbols);
        if (err)
            continue;
        listing(symbols, 13);
        assert_false(symbols_flags(symbols) & MODULE_UNREADABLE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_debug_information_gives_inlined_frames),
        cmocka_unit_test(debug_files_of_another_build_are_refused),
        cmocka_unit_test(discarded_code_lends_no_names_or_lines),
        cmocka_unit_test(symbols_name_their_own_code_alone),
        cmocka_unit_test(variants_have_the_name_of_what_they_stand_for),
        cmocka_unit_test(only_the_expected_file_is_opened),
        cmocka_unit_test(a_rebuild_gives_the_old_names_or_none),
        cmocka_unit_test(code_is_copied_from_within_the_file),
        cmocka_unit_test(the_vdso_has_names),
        cmocka_unit_test(damage_causes_no_fault),
    };
    return cmocka_run_group_tests(tests, start, scratch_remove);
}
