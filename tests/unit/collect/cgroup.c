#include "unit.h"

#include "base/compiler.h"
#include "record/system/cgroup.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void assert_limits(char *membership, char *mounts, uint64_t bytes, uint64_t percent)
{
    struct cgroup_view view = {membership, mounts};
    assert_int_equal(cgroup_memory_limit_bytes(&view), bytes);
    assert_int_equal(cgroup_cpu_limit_percent(&view), percent);
}

// As Slurm sets it up: the job has the limit, and the process is in a task of one of its steps.
TEST(version_2_takes_the_lowest_limit_around_the_process)
{
    const char *folders[] = {"v2", "v2/job", "v2/job/step"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        mkdir(folders[i], 0700);
    put("v2/job/memory.max", "4096\n");
    put("v2/job/cpu.max", "250000 100000\n");
    put("v2/job/step/memory.max", "max\n");
    put("v2/job/step/cpu.max", "max 100000\n");
    assert_limits("0::/job/step\n", "1 0 0:1 / / rw - ext4 a rw\n2 1 0:2 / v2 rw - cgroup2 none rw\n", 4096,
                  250);
    assert_limits("0::/\n", "2 1 0:2 / v2 rw - cgroup2 none rw\n", UINT64_MAX, UINT64_MAX);
}

// A container sees its own group at the mount point.
TEST(version_1_in_a_container)
{
    mkdir("cpu", 0700);
    mkdir("memory", 0700);
    put("memory/memory.limit_in_bytes", "8192\n");
    put("cpu/cpu.cfs_quota_us", "25000\n");
    put("cpu/cpu.cfs_period_us", "50000\n");
    assert_limits("5:cpuset:/other\n4:cpu,cpuacct:/box/1\n3:memory:/box/1\n0::/\n",
                  "2 1 0:2 /other cpuset rw - cgroup none rw,cpuset\n"
                  "3 1 0:3 /box/1 cpu rw shared:9 - cgroup none rw,cpu,cpuacct\n"
                  "4 1 0:4 /box/1 memory rw - cgroup none rw,memory\n",
                  8192, 50);
    assert_limits("", "", UINT64_MAX, UINT64_MAX);
}

// systemd spells a dash in a group's name as \x2d, and the list of mounts then escapes the backslash.
TEST(a_mount_must_hold_the_group)
{
    mkdir("a box", 0700);
    put("a box/memory.max", "512\n");
    char *mounts = "2 1 0:2 /m\\134x2d1 a\\040box rw - cgroup2 none rw\n";
    assert_limits("0::/m\\x2d1\n", mounts, 512, UINT64_MAX);
    assert_limits("0::/m\\x2d12/task\n", mounts, UINT64_MAX, UINT64_MAX);
    assert_limits("0::/../other\n", "2 1 0:2 / a\\040box rw - cgroup2 none rw\n", UINT64_MAX, UINT64_MAX);
}

TEST(kills_are_counted_by_the_nearest_group_that_has_the_controller)
{
    mkdir("step", 0700);
    mkdir("step/task", 0700);
    put("step/memory.events", "oom_kill 0\n");
    char *path =
        cgroup_oom_file(&(struct cgroup_view){"0::/step/task\n", "2 1 0:2 / . rw - cgroup2 none rw\n"});
    assert_string_equal(path, "./step/memory.events");
    free(path);
}

int main(void)
{
    mkdir("cgroup_files", 0700);
    if (chdir("cgroup_files") < 0)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_lowest_limit_around_the_process),
        cmocka_unit_test(version_1_in_a_container),
        cmocka_unit_test(a_mount_must_hold_the_group),
        cmocka_unit_test(kills_are_counted_by_the_nearest_group_that_has_the_controller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
