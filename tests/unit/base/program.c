#include "unit.h"

#include "base/compiler.h"
#include "base/program.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct file {
    int fd;
    char path[32];
};

static struct file new_file(void)
{
    struct file file = {memfd_create("program", 0)};
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

// It begins as this test's own program does. Each class gets its own size, since file times are coarse.
static void write_program(const struct file *file, unsigned char class)
{
    Elf64_Ehdr header;
    int own = open("/proc/self/exe", O_RDONLY);
    assert_int_equal(read(own, &header, sizeof header), sizeof header);
    close(own);
    header.e_ident[EI_CLASS] = class;
    assert_int_equal(pwrite(file->fd, &header, sizeof header, 0), sizeof header);
    assert_int_equal(ftruncate(file->fd, 100 + class), 0);
}

static size_t count_marks(struct native_programs *known)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(known->marks); i++)
        count += known->marks[i] != 0;
    return count;
}

TEST(a_program_that_is_rewritten_is_looked_at_again)
{
    struct native_programs known = {0};
    struct file program = new_file();
    write_program(&program, ELFCLASS64);
    assert_false(program_is_foreign(program.path, &known));
    assert_int_equal(count_marks(&known), 1);
    write_program(&program, ELFCLASS32);
    for (int i = 0; i < 2; i++)
        assert_true(program_is_foreign(program.path, &known));
}

TEST(a_script_is_as_foreign_as_its_interpreter_is_now)
{
    struct native_programs known = {0};
    struct file script = new_file(), interpreter = new_file();
    assert_true(dprintf(script.fd, "#!%s\n", interpreter.path) > 0);
    write_program(&interpreter, ELFCLASS64);
    assert_false(program_is_foreign(script.path, &known));
    write_program(&interpreter, ELFCLASS32);
    assert_true(program_is_foreign(script.path, &known));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_is_rewritten_is_looked_at_again),
        cmocka_unit_test(a_script_is_as_foreign_as_its_interpreter_is_now),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
