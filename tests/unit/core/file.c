#include "unit.h"

#include "core/alloc.h"
#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *path_of(int fd)
{
    return text_format("/proc/self/fd/%d", fd);
}

static void expect_error(const char *path, size_t limit_bytes, const char *cause)
{
    AUTO(buffer_free) struct buffer contents = {0};
    AUTO(error_free) struct error *err = file_read(path, limit_bytes, &contents);
    AUTO(text_free) char *expected = text_format("%s: %s", path, cause);
    assert_string_equal(err ? err->message : "no error", expected);
}

TEST(files_of_any_size_read_back_up_to_the_limit)
{
    uint64_t seed = 1;
    static char bytes[1 << 17];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)random_next(&seed);
    AUTO(buffer_free) struct buffer contents = {0};
    for (int round = 0; round < 200; round++) {
        size_t size = random_next(&seed) % (sizeof bytes >> (round % 18));
        AUTO(fd_close) int fd = memfd_create("test", 0);
        AUTO(text_free) char *path = path_of(fd);
        assert_int_equal(file_write_all(fd, bytes, size), 0);
        assert_null(file_read(path, size, &contents));
        assert_int_equal(contents.size, size);
        assert_memory_equal(contents.bytes, bytes, size);
        if (size) {
            AUTO(text_free) char *cause = text_format("larger than the limit of %zu bytes", size - 1);
            expect_error(path, size - 1, cause);
        }
    }
}

TEST(a_file_that_claims_no_size_is_read_whole)
{
    AUTO(buffer_free) struct buffer contents = {0};
    assert_null(file_read("/proc/self/status", 1 << 20, &contents));
    assert_non_null(strstr(contents.bytes, "nonvoluntary_ctxt_switches"));
}

TEST(errors_name_the_path_and_the_cause)
{
    expect_error("/proc/self/absent", 100, "No such file or directory");
    expect_error("/", 100, "Is a directory");
    expect_error("/dev/zero", 100000, "larger than the limit of 100000 bytes");
}

TEST(a_silent_pipe_does_not_hang_the_reader)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    AUTO(text_free) char *path = path_of(ends[0]);
    expect_error(path, 100, "Resource temporarily unavailable");
    fd_close(&ends[0]);
    fd_close(&ends[1]);
}

TEST(a_full_disk_is_reported)
{
    AUTO(fd_close) int fd = open("/dev/full", O_WRONLY);
    assert_int_equal(file_write_all(fd, "x", 1), -ENOSPC);
}

TEST(a_closed_descriptor_is_forgotten)
{
    int fd = open("/dev/null", O_RDONLY), number = fd;
    fd_close(&fd);
    assert_int_equal(fd, -1);
    assert_int_equal(fcntl(number, F_GETFD), -1);
}

TEST(a_name_is_what_follows_the_last_slash)
{
    assert_string_equal(path_name("/a/b.c"), "b.c");
    assert_string_equal(path_name("b.c"), "b.c");
    assert_string_equal(path_name("a/"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_any_size_read_back_up_to_the_limit),
        cmocka_unit_test(a_file_that_claims_no_size_is_read_whole),
        cmocka_unit_test(errors_name_the_path_and_the_cause),
        cmocka_unit_test(a_silent_pipe_does_not_hang_the_reader),
        cmocka_unit_test(a_full_disk_is_reported),
        cmocka_unit_test(a_closed_descriptor_is_forgotten),
        cmocka_unit_test(a_name_is_what_follows_the_last_slash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
