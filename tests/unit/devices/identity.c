#include "record/devices/identity.h"
#include "base/compiler.h"
#include "unit.h"

#include <string.h>

static void assert_visible(const char *third_name, const char *list, const char *order, const char *expected)
{
    struct device devices[] = {
        {.uuid = "GPU-aa11", .name = "A"}, {.uuid = "GPU-aa22", .name = "A"}, {.uuid = "GPU-bb33"}};
    devices[2].name[0] = *third_name;
    if (*third_name == 'M')
        strcpy(devices[2].uuid, "MIG-bb33");
    bool is_visible[COUNT_OF(devices)];
    devices_mark_visible(devices, COUNT_OF(devices), list, order, is_visible);
    assert_string_equal(((char[]){'0' + is_visible[0], '0' + is_visible[1], '0' + is_visible[2], 0}),
                        expected);
}

TEST(a_list_ends_at_its_first_bad_entry)
{
    assert_visible("A", NULL, NULL, "111");
    assert_visible("A", "", NULL, "000");
    assert_visible("A", "2, 0", NULL, "101");
    assert_visible("A", "1,-1,0", NULL, "010");
    assert_visible("A", "1,3,0", NULL, "010");
    assert_visible("A", "+1,2x", NULL, "011");
    assert_visible("A", "GPU-AA2,GPU-bb33", NULL, "011");
    assert_visible("A", "gpu-aa11", NULL, "000");
    assert_visible("A", "GPU-aa,2", NULL, "000");
}

TEST(numbers_among_different_models_need_the_order_of_the_bus)
{
    assert_visible("B", "0,GPU-aa22", NULL, "010");
    assert_visible("B", "0", "PCI_BUS_ID", "100");
    assert_visible("MIG", "0,MIG-bb", "PCI_BUS_ID", "001");
}

TEST(a_uuid_is_written_as_nvml_does)
{
    const uint8_t bytes[16] = {0x8b, 0xec, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0xff};
    assert_string_equal(uuid_from_bytes(bytes).text, uuid_digits("GPU-8bec0001-0203-0405-0607-08090a0b0cff"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_ends_at_its_first_bad_entry),
        cmocka_unit_test(numbers_among_different_models_need_the_order_of_the_bus),
        cmocka_unit_test(a_uuid_is_written_as_nvml_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
