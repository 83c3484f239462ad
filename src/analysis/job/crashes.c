#include "analysis/job/crashes.h"

#include "analysis/query/query.h"
#include "core/alloc.h"

static const struct field fields[] = {
    COLUMN(crash_row, time_s, FIELD_SECONDS, "after s"),
    COLUMN(crash_row, signal, FIELD_INTEGER),
    COLUMN(crash_row, rank, FIELD_INTEGER),
    COLUMN(crash_row, pid, FIELD_INTEGER),
    COLUMN(crash_row, command, FIELD_COMMAND),
    SITE_COLUMNS(crash_row),
    COLUMN(crash_row, stack, FIELD_STACK),
    {0},
};

static int earliest_first(const void *first, const void *second)
{
    return COMPARE(((const struct crash_row *)first)->time_s, ((const struct crash_row *)second)->time_s);
}

static struct sheet build(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct sheet sheet = sheet_new(profile, fields);
    AUTO(alloc_free) struct site *sites = profile_count(profile, ROW_CRASH) ? sites_find(analysis) : NULL;
    AUTO(table_free) struct table seen = SET_OF(uint32_t);
    TABLE_EACH (const struct crash, crash, &profile->tables[ROW_CRASH]) {
        const struct process *process =
            profile_process(profile, profile_thread(profile, crash->thread)->process);
        if (!process->rank || !analysis->threads[crash->thread].is_selected ||
            !analysis_selects_time(analysis, process->rank, crash->time_us) ||
            !table_insert(&seen, &profile_thread(profile, crash->thread)->process))
            continue;
        struct site site = site_of(sites, crash->stack, STATE_RUNNING);
        uint64_t time_us = analysis->job.ranks[process->rank].offset_us + crash->time_us;
        sheet_add(&sheet, &(struct crash_row){(double)time_us / 1e6, (double)crash->signo,
                                              profile_rank(profile, process->rank)->number, process->pid,
                                              cell_id(process->command), cell_id(crash->stack),
                                              place_of_site(analysis, &sheet, &site)});
    }
    sheet_order(&sheet, (const uint16_t[2]){0}, earliest_first);
    return sheet;
}

const struct table_spec crashes_table = {
    "crashes",
    .build = build,
    .views = {{"crashes",
               "where each process that crashed did so, with its stack",
               {{"time_s", "signal", "rank", "pid", "file", "function", "command", "stack"}},
               "No process was seen to crash."}},
    .page = {"Waits", "Crashes", .overview = {5}},
};
