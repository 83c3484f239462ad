#include "../symbols/scratch.h"
#include "profile/folder/store.h"
#include "profile/read.h"
#include "profile/write.h"

#include <string.h>

enum { RANKS = 200, LAUNCH_ID = 7 };

static void save_rank(const char *folder, uint32_t number, uint64_t launch_id)
{
    AUTO(profile_free) struct profile *profile = profile_new();
    struct rank rank = {.launch_id = launch_id, .number = number, .size = RANKS};
    AUTO(writer_free) struct writer *writer = writer_new(profile);
    writer_add(writer, ROW_END,
               &(struct end){.wall_us = number, .rank = profile_define(profile, ROW_RANK, &rank)});
    AUTO(buffer_free) struct buffer bytes = {0};
    writer_take(writer, &bytes);
    AUTO(store_close) struct store store;
    store_open(&store, folder, "launch", number, LAUNCH_ID, NULL);
    AUTO(backup_free) struct backup backup = BACKUP_EMPTY;
    backup_append(&backup, bytes.bytes, bytes.size);
    store_write(&store, &backup, bytes.size);
    assert_string_equal(store.folder, folder);
}

static void save_ranks(const char *folder, uint64_t first_ranks_launch_id)
{
    for (uint32_t number = 0; number < RANKS; number++)
        save_rank(folder, number, number ? LAUNCH_ID : first_ranks_launch_id);
}

TEST(ranks_come_in_order_whichever_thread_read_them)
{
    save_ranks("ordered", LAUNCH_ID);
    AUTO(profile_free) struct profile *profile = NULL;
    assert_null(profile_read("ordered", &profile));
    assert_int_equal(profile->problems.count, 0);
    assert_int_equal(profile_count(profile, ROW_END), RANKS);
    TABLE_EACH (const struct end, end, &profile->tables[ROW_END]) {
        assert_int_equal(profile_rank(profile, end->rank)->number, end->wall_us);
        assert_int_equal(end->rank, end->wall_us + 1);
    }
}

TEST(past_the_deadline_it_tells_how_to_read_the_rest)
{
    save_ranks("late", LAUNCH_ID);
    AUTO(profile_free) struct profile *profile = NULL;
    assert_null(profile_read_until("late", 1, &profile));
    assert_int_equal(profile->problems.count, 1);
    assert_non_null(strstr(profile->problems.items[0], "only 1 of its 200 ranks"));
    assert_non_null(strstr(profile->problems.items[0], "`sonde report late`"));
}

TEST(without_a_launch_file_a_stray_first_rank_is_outvoted)
{
    save_ranks("copied", LAUNCH_ID + 1);
    assert_int_equal(unlink("copied/launch"), 0);
    AUTO(profile_free) struct profile *profile = NULL;
    assert_null(profile_read("copied", &profile));
    assert_int_equal(profile_count(profile, ROW_END), RANKS - 1);
    assert_non_null(strstr(profile->problems.items[0], "rank-0.prof is from another run"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_come_in_order_whichever_thread_read_them),
        cmocka_unit_test(past_the_deadline_it_tells_how_to_read_the_rest),
        cmocka_unit_test(without_a_launch_file_a_stray_first_rank_is_outvoted),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_remove);
}
