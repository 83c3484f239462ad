#include "analysis/findings/hosts.h"

#include "analysis/sheet.h"
#include "core/alloc.h"

static struct host *host_of(struct hosts *hosts, const struct profile *profile, uint32_t rank)
{
    return table_upsert(&hosts->all, &profile_rank(profile, rank)->host, NULL);
}

struct hosts *hosts_measure(const struct analysis *analysis, double stretch)
{
    const struct profile *profile = analysis->profile;
    struct hosts *hosts = alloc_zeroed(1, sizeof *hosts);
    hosts->all = TABLE_OF(struct host, ranks);
    AUTO(alloc_free) uint64_t *peaks_kib = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *peaks_kib);
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING]) {
        peaks_kib[reading->rank] = MAX(peaks_kib[reading->rank], reading->memory_max_kib);
        double cores = ((double)reading->user_us + (double)reading->system_us) / (double)reading->span_us;
        if (reading->span_us >= STEADY_SPAN_US)
            hosts->peak_cores = fmax(hosts->peak_cores, fmin(cores * stretch, reading->threads));
    }
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++) {
        struct host *host = host_of(hosts, profile, id);
        const struct end *end = analysis->job.ranks[id].end;
        // The kernel's peak misses nothing, but counts in full the pages that ranks share.
        uint64_t unseen_kib = end && (!host->ranks || !peaks_kib[id]) ? end->peak_kib : 0;
        host->ranks++;
        host->peak_bytes += 1024 * (double)MAX(peaks_kib[id], unseen_kib);
        host->limit_bytes = cell_nonzero(1024 * (double)profile_rank(profile, id)->memory_limit_kib).number;
    }
    // A peak is a little above a whole number when a helper thread stirs.
    hosts->peak_cores = fmax(1, ceil(0.97 * hosts->peak_cores - 0.3));
    TABLE_EACH (const struct allocation, allocation, &profile->tables[ROW_ALLOCATION]) {
        struct host *host = host_of(hosts, profile, allocation->rank);
        host->allocation = allocation;
        // A request that the job outgrew, and lived, is no limit.
        double asked_bytes = 0x1p20 * (double)allocation->memory_mib;
        if (asked_bytes > 0 && (asked_bytes >= 0.95 * host->peak_bytes || analysis->job.fate != FATE_EXIT))
            host->limit_bytes = fmin(host->limit_bytes, asked_bytes);
    }
    TABLE_EACH (const struct host, host, &hosts->all)
        if (!hosts->fullest || host->peak_bytes > hosts->fullest->peak_bytes)
            hosts->fullest = host;
    return hosts;
}

void hosts_free(struct hosts **hosts)
{
    if (*hosts)
        table_free(&(*hosts)->all);
    alloc_free(hosts);
}
