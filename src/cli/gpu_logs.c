#include "cli/gpu_logs.h"

#include "analysis/gpu/logs.h"

static const struct view view = {
    .layout = {{"name", "rank", "from", "calls", "time_s", "cpu_s", "mean_s", "occupancy_percent", "bytes"}},
    .if_empty = "The logs have no rows.",
};

struct error *gpu_logs_report(char **paths, enum format format, size_t row_limit)
{
    AUTO(profile_free) struct profile *profile = profile_new();
    AUTO(table_free) struct table methods = gpu_logs_table();
    for (uint32_t i = 0; paths[i]; i++) {
        struct error *err = gpu_log_read(paths[i], i, profile, &methods);
        if (err)
            return err;
    }
    AUTO(sheet_free) struct sheet sheet = gpu_logs_sheet(profile, &methods);
    struct page page = page_open(stdout);
    view_print_sheet(&page, &(struct view_request){&view, NULL, NULL, format, row_limit}, &sheet);
    page_close(&page);
    VEC_EACH (problem, &profile->problems)
        page_tell(STYLE_ALARM, "%s", *problem);
    return profile->problems.count ? error_new("the table lacks the malformed rows") : NULL;
}
