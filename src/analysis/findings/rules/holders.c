// Too much memory, and who holds it.
#include "analysis/findings/rules/rules.h"
#include "analysis/job/resources.h"
#include "analysis/memory/lines.h"
#include "analysis/memory/refusals.h"

enum { MIB = 1 << 20 };

static const struct {
    const char *large, *growing;
} cures[] = {
    [LANGUAGE_UNKNOWN] = {"Free it once it is used, or work on the data in parts",
                          "Free what each step is done with, or write it out as it comes"},
    [LANGUAGE_C] = {"Call free() once it is used, use float for double, or work on the data in parts",
                    "Call free() on what each step is done with, or write it out as it comes"},
    [LANGUAGE_CXX] =
        {"Reserve containers at their final size, move them and do not copy, and let them go out of "
         "scope once used",
         "Delete or erase what each step is done with, or hold it in a std::unique_ptr"},
    [LANGUAGE_FORTRAN] =
        {"Deallocate the array once it is used, use a smaller kind, or work on it in slabs",
         "Deallocate what each step is done with; an allocatable, unlike a pointer, is freed when "
         "it leaves scope"},
    [LANGUAGE_PYTHON] =
        {"Use a smaller dtype such as float32, work in chunks (chunksize=, np.memmap), and `del` "
         "the data once it is used",
         "Write each result out as it comes, and keep no reference to it in a list, dict or cache"},
    [LANGUAGE_R] =
        {"Call rm() on the object once it is used, or work in chunks or with a sparse matrix",
         "Write each result out as it comes (saveRDS), and do not keep it in a list or environment"},
};

static const char *const cures_of_kinds[HOLDING_KINDS] = {
    [HOLDING_STATIC] = "Allocate that array at the size that the input needs",
    [HOLDING_STACK] = "Use fewer threads, or move large local arrays to the heap",
    [HOLDING_SHARED] = "Make the shared memory smaller, or unmap it once it is used",
    [HOLDING_TMPFS] = "Those files are in memory: delete them once used, or write them to a disk",
    [HOLDING_FREED] = "Have malloc give memory back: MALLOC_ARENA_MAX=2 MALLOC_MMAP_THRESHOLD_=65536",
};

// Null if there is nothing that the user could change.
static const char *cure_for(const struct evidence *evidence, const struct memory_row *row, bool is_growing)
{
    if (!row || !row->place.file)
        return row ? cures_of_kinds[row->key.kind] : NULL;
    uint32_t language = profile_function(evidence->analysis->profile, row->key.function)->language;
    language = language < COUNT_OF(cures) ? language : LANGUAGE_UNKNOWN;
    return is_growing ? cures[language].growing : cures[language].large;
}

const struct memory_row *name_holders(const struct sheet *lines, struct buffer *text)
{
    static const double notable_percent = 20;
    const struct memory_row *largest = lines->row_count ? SHEET_ROWS(memory_row, lines) : NULL;
    const struct memory_row *growing = memory_fastest_growing(lines);
    if (largest && (largest->key.kind == HOLDING_UNEXPLAINED || largest->percent < notable_percent))
        largest = NULL;
    if (largest) {
        AUTO(text_free) char *title = memory_row_title(largest);
        buffer_format(text, " The largest part, %s, was held by %s.",
                      figure_bytes(largest->resident_bytes).text, title);
    }
    if (growing) {
        AUTO(text_free) char *title = memory_row_title(growing);
        buffer_format(text, " %s kept growing by %s/s, and may be a leak.",
                      growing == largest ? "That" : title, figure_bytes(growing->growth_bytes_per_s).text);
    }
    return largest ?: growing;
}

static void advise(struct evidence *evidence, struct finding *finding, const struct memory_row *row,
                   const char *otherwise)
{
    const char *cure = cure_for(evidence, row, row && row->growth_bytes_per_s > 0);
    finding->advice = cure ? text_format("%s. Or else %c%s", cure, otherwise[0] - 'A' + 'a', otherwise + 1)
                           : text_copy(otherwise);
}

bool judge_near_memory_limit(struct evidence *evidence, struct finding *finding)
{
    const struct host *fullest = evidence_hosts(evidence)->fullest;
    bool was_killed = evidence->analysis->job.fate == FATE_OUT_OF_MEMORY;
    if (!fullest || (!was_killed && !host_is_nearly_full(fullest)))
        return false;
    finding->seconds = was_killed ? evidence->wall_s : NAN;
    struct buffer text = {0};
    buffer_format(&text, "%s %s of the %s that it may have on %s.",
                  was_killed ? "The job was killed for want of memory, and was seen to use" : "The job used",
                  figure_bytes(fullest->peak_bytes).text, figure_bytes(fullest->limit_bytes).text,
                  profile_string(evidence->analysis->profile, fullest->name));
    AUTO(sheet_free) struct sheet lines = query_run(evidence->analysis, &memory_lines_table);
    const struct memory_row *row = name_holders(&lines, &text);
    finding->text = text.bytes;
    if (row)
        finding_at_place(finding, &row->place);
    advise(evidence, finding, row,
           fullest->allocation ? "Ask for more with --mem, or spread the data over more nodes."
                               : "Ask for more memory, or spread the data over more nodes.");
    return true;
}

bool judge_failed_allocation(struct evidence *evidence, struct finding *finding)
{
    AUTO(sheet_free) struct sheet refusals = query_run(evidence->analysis, &refusals_table);
    const struct refusal_row *refusal = refusal_fatal(&refusals);
    if (!refusal)
        return false;
    finding->seconds = evidence->wall_s;
    finding_at_place(finding, &refusal->place);
    if (refusal->gpu) {
        explain_gpu_refusal(evidence, finding, refusal);
        return true;
    }
    struct buffer text = {0};
    buffer_format(&text, "A request for %s of memory failed", figure_bytes(refusal->size_bytes).text);
    if (!isnan(refusal->limit_bytes))
        buffer_format(&text, ", under a ulimit of %s", figure_bytes(refusal->limit_bytes).text);
    buffer_text(&text, ".");
    AUTO(sheet_free) struct sheet lines = query_run(evidence->analysis, &memory_lines_table);
    bool is_too_large =
        refusal->size_bytes > fmin(refusal->limit_bytes, evidence->analysis->job.machine_memory_bytes);
    const struct memory_row *row = is_too_large ? NULL : name_holders(&lines, &text);
    finding->text = text.bytes;
    if (is_too_large)
        finding->advice = text_format(
            "That alone is more than %s. Check how the size is worked out, or work on the data in parts.",
            refusal->size_bytes > refusal->limit_bytes ? "the limit" : "the machine has");
    else
        advise(evidence, finding, row,
               isnan(refusal->limit_bytes)
                   ? "Run it where there is more memory."
                   : "Raise `ulimit -v` and `ulimit -d`, which also count memory that is never used.");
    return true;
}

struct trend {
    double from_bytes, to_bytes, bytes_per_s;
};

// For a job that has no lines. Its rate is 0 unless it grew steadily: a job that starts up in stages does
// not.
static struct trend trend_of_total(const struct analysis *analysis)
{
    enum { STRETCHES = 8 };
    double peaks[STRETCHES];
    double held_s = memory_trend_while_held(analysis, peaks, STRETCHES),
           growth = peaks[STRETCHES - 1] - peaks[0];
    for (int i = 1; i < STRETCHES; i++)
        if (!(peaks[i] - peaks[i - 1] >= growth / STRETCHES / 4) || peaks[i] - peaks[i - 1] > 0.4 * growth)
            return (struct trend){0};
    return (struct trend){peaks[0], peaks[STRETCHES - 1],
                          growth >= peaks[0] ? growth / (held_s * (STRETCHES - 1) / STRETCHES) : 0};
}

// Filling an array also takes memory steadily. Where no allocations are seen, only its speed tells it from a
// leak.
bool judge_memory_growth(struct evidence *evidence, struct finding *finding)
{
    static const double shortest_s = 2, least_bytes = 128 * MIB, least_line_bytes = 64 * MIB,
                        fastest_bytes_per_s = 250 * MIB, most_runs = 200;
    const struct analysis *analysis = evidence->analysis;
    AUTO(sheet_free) struct sheet lines = query_run(analysis, &memory_lines_table);
    const struct memory_row *row = memory_fastest_growing(&lines);
    row = row && row->key.kind != HOLDING_UNEXPLAINED && row->resident_bytes >= least_line_bytes ? row : NULL;
    double most_bytes_per_s =
        fastest_bytes_per_s * analysis->job.rank_count * evidence->run_s / evidence->wall_s;
    row = row && (row->allocated_bytes > 0 || row->growth_bytes_per_s <= most_bytes_per_s) ? row : NULL;
    struct trend trend = trend_of_total(analysis);
    bool is_filling =
        lines.row_count && !memory_fastest_growing(&lines) && SHEET_ROWS(memory_row, &lines)->percent > 50;
    if (!row && (is_filling || !(trend.to_bytes - trend.from_bytes >= least_bytes) ||
                 trend.bytes_per_s > most_bytes_per_s))
        return false;
    struct range memory = memory_range(analysis);
    double bytes_per_s = 0;
    SHEET_EACH (memory_row, other, &lines)
        bytes_per_s += other->growth_bytes_per_s;
    double left_s = (memory.limit - memory.max) / (row ? bytes_per_s : trend.bytes_per_s);
    if (!(evidence->run_s >= shortest_s && left_s <= most_runs * evidence->wall_s))
        return false;
    struct buffer text = {0};
    AUTO(text_free) char *title = row && !row->place.file ? memory_row_title(row) : NULL;
    if (row) {
        finding_at_place(finding, &row->place);
        buffer_format(&text, "A possible leak: the memory of %s kept growing by %s/s, to %s.",
                      title ?: "this line", figure_bytes(row->growth_bytes_per_s).text,
                      figure_bytes(row->resident_bytes).text);
    } else {
        buffer_format(&text, "A possible leak: memory grew all through the run, from %s to %s.",
                      figure_bytes(trend.from_bytes).text, figure_bytes(trend.to_bytes).text);
    }
    if (analysis->job.fate == FATE_OUT_OF_MEMORY || left_s <= 0)
        buffer_format(&text, " The job reached its limit of %s.", figure_bytes(memory.limit).text);
    else
        buffer_format(&text, " At that rate the job reaches its limit of %s in %s more.",
                      figure_bytes(memory.limit).text, figure_duration(left_s).text);
    finding->text = text.bytes;
    finding->advice = text_format("%s.", cure_for(evidence, row, true) ?: cures[LANGUAGE_UNKNOWN].growing);
    return true;
}
