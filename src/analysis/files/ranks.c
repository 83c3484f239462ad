#include "analysis/files/ranks.h"

#include "analysis/files/names.h"

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

// The lowest hashes of all are a fair draw of the files, and each rank that has one of those files has its
// hash. So this is exact if the ranks' files are all the same, all different, or few.
static double mean_ranks_per_file(const struct analysis *analysis, const struct file_part *parts,
                                  size_t count)
{
    AUTO(vec_free) VEC(uint64_t) hashes = {0};
    for (const struct file_part *part = parts; part < parts + count; part++)
        for (uint64_t i = FILE_SKETCH, hash; (hash = tallies_get(&analysis->tallies, part->tally, i)); i++)
            VEC_PUSH(&hashes, hash);
    VEC_SORT(&hashes, by_value);
    size_t taken = 0, distinct = 0;
    for (; taken < hashes.count; taken++) {
        bool is_new = !taken || hashes.items[taken] != hashes.items[taken - 1];
        if (is_new && distinct == FILE_SKETCH_HASHES)
            break;
        distinct += is_new;
    }
    return distinct ? (double)taken / (double)distinct : 1;
}

void file_row_compare_ranks(const struct analysis *analysis, struct file_row *row,
                            const struct file_part *parts, size_t count)
{
    double all_files = 0, most_files = 0, files = 0, time_s = 0;
    for (const struct file_part *part = parts; part < parts + count; part++) {
        files += (double)tallies_get(&analysis->tallies, part->tally, FILE_DISTINCT);
        time_s += file_tally_time_ns(analysis, part->tally) / 1e9;
        if (part + 1 < parts + count && part[1].rank == part->rank)
            continue;
        if (!row->ranks++ || time_s > row->slowest_s) {
            row->slowest_s = time_s;
            row->slowest_rank = profile_rank(analysis->profile, part->rank)->number;
        }
        all_files += files;
        most_files = fmax(most_files, files);
        files = time_s = 0;
    }
    row->files = fmax(most_files, round(all_files / mean_ranks_per_file(analysis, parts, count)));
    if (analysis->job.rank_count < 2)
        row->ranks = row->slowest_rank = row->slowest_s = NAN;
    else if (row->files > 0)
        row->sharing = row->ranks == 1            ? "one rank"
                       : row->files < all_files   ? "shared"
                       : row->files == row->ranks ? "one for each rank"
                                                  : "separate";
}
