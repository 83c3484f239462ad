// A series that outgrows the page.
#include "output/html/series.h"
#include "unit.h"

TEST(joined_bins_keep_their_sums_and_peaks)
{
    enum { BINS = 101, ROWS = 5000, BIN_US = 1000, SUM = 0, PEAK = 1 };
    AUTO(bins_free) struct bins bins = {0};
    for (int edge = 0; edge <= BINS; edge++)
        VEC_PUSH(&bins.edges_us, edge * BIN_US);
    AUTO(series_free) struct series series = series_new(&bins);
    series_measure(&series, (struct measure[]){{"sum", FIELD_COUNT}, {"peak", FIELD_COUNT, true}, {0}});
    for (uint32_t row = 0; row < ROWS; row++) {
        series_spread(&series, 0, BINS * BIN_US, row, SUM, BINS);
        for (uint32_t bin = 0; bin < BINS; bin++)
            series_add(&series, bin, row, PEAK, bin);
    }
    assert_int_equal(series.grain, 2);
    assert_int_equal(series.cells.count, ROWS * (BINS + 1) / 2);
    for (size_t cell = 0; cell < series.cells.count; cell++) {
        uint32_t first_bin = *(const uint32_t *)table_row(&series.cells, (uint32_t)cell);
        uint32_t last_bin = first_bin + (first_bin + 1 < BINS);
        assert_int_equal(lround(series.values.items[2 * cell + SUM]), last_bin + 1 - first_bin);
        assert_int_equal(lround(series.values.items[2 * cell + PEAK]), last_bin);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(joined_bins_keep_their_sums_and_peaks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
