// Time that goes to files.
#include "analysis/files/files.h"
#include "analysis/findings/rules/rules.h"
#include "analysis/job/wall_split.h"
#include "core/match.h"

#include <string.h>

static const double notable_share = 0.15;

// How much of a row's time a fault accounts for; 0 if the row does not have it.
typedef double fault_time(const struct evidence *evidence, const struct file_row *row);

// The row with most of that time, if it all matters to the run. The finding gets that row's line and time.
static const struct file_row *worst_row(struct evidence *evidence, struct finding *finding,
                                        enum file_kind kind, fault_time *time_of)
{
    const struct file_row *worst = NULL;
    double all_s = 0, worst_s = 0;
    SHEET_EACH (file_row, row, evidence_files(evidence)) {
        double time_s = row->kind_id == kind ? time_of(evidence, row) : 0;
        all_s += time_s;
        worst = time_s > worst_s ? row : worst;
        worst_s = fmax(worst_s, time_s);
    }
    if (!worst || files_wall_s(evidence->analysis, all_s) < notable_share * evidence->wall_s)
        return NULL;
    finding->seconds = files_wall_s(evidence->analysis, worst_s);
    finding_at_place(finding, &worst->place);
    return worst;
}

static enum language language_at(const struct evidence *evidence, const struct file_row *row)
{
    return profile_function(evidence->analysis->profile, row->site.function)->language;
}

// Where each call goes to a server, far fewer are too many.
static bool has_many(const struct evidence *evidence, const struct file_row *row, double calls)
{
    return calls / evidence->analysis->job.rank_count >=
           (storage_of(row->file_system)->is_shared ? 200 : 2000);
}

static double ranks_of(const struct file_row *row)
{
    return fmax(row->ranks, 1);
}

// How many ranks use each of its files, at most.
static double copies_of(const struct file_row *row)
{
    return row->sharing && strcmp(row->sharing, "shared") == 0 ? row->ranks : 1;
}

// A job that goes over many files many times, as in epochs, has too many files.
static bool is_used_again(const struct file_row *row)
{
    double files = fmax(row->files, 1) * copies_of(row);
    return row->opens + row->lookups >= 50 * files && files < 100 * ranks_of(row);
}

// Small files pay for their reads and writes by the call too.
static double opening_s(const struct evidence *evidence, const struct file_row *row)
{
    bool is_small = row->read_bytes + row->written_bytes < row->opens * (16 << 10);
    if (!has_many(evidence, row, row->opens + row->lookups) ||
        row->metadata_s < (row->read_s + row->write_s) / 4)
        return 0;
    return is_small ? row->time_s - row->sync_s : row->metadata_s;
}

static double many_files_s(const struct evidence *evidence, const struct file_row *row)
{
    bool are_few = row->files * copies_of(row) < 20 * ranks_of(row);
    return are_few || is_used_again(row) ? 0 : opening_s(evidence, row);
}

static double reopening_s(const struct evidence *evidence, const struct file_row *row)
{
    return is_used_again(row) ? opening_s(evidence, row) : 0;
}

static char *describe_opens(const struct finding *finding, const struct file_row *row)
{
    AUTO(text_free)
    char *files = row->files > 1 ? text_format(" (%s files)", figure_count(row->files).text) : NULL;
    return text_format("%s opens and %s look-ups of %s%s took %s s.", figure_count(row->opens).text,
                       figure_count(row->lookups).text, row->name, files ?: "",
                       figure_seconds(finding->seconds).text);
}

bool judge_many_files(struct evidence *evidence, struct finding *finding)
{
    const struct file_row *row = worst_row(evidence, finding, FILE_USERS, many_files_s);
    if (!row)
        return false;
    finding->text = describe_opens(finding, row);
    finding->advice = text_format("Too many small files. Keep the data in one file (HDF5, SQLite, or a tar "
                                  "or zip archive), and open it once.%s",
                                  storage_of(row->file_system)->is_shared
                                      ? " Put temporary files on the node's own disk, such as $TMPDIR."
                                      : "");
    return true;
}

static const char *cure_for_reopening(const struct file_row *row)
{
    // Names that are not there are not counted, so each of them may be a new one.
    if (row->failed > (row->opens + row->lookups) / 2 && strpbrk(row->name, "#*"))
        return "Most of these names do not exist. List the folder once, before the loop, and look for each "
               "name in that list.";
    if (row->opens < row->lookups / 10)
        return "Look it up once, before the loop, and keep the answer.";
    // A file of which each turn takes a small piece may not fit in memory.
    if (row->written_bytes > 0 || row->read_bytes < row->opens * row->largest_bytes / 2)
        return "Open the file once, before the loop, and close it after the loop.";
    return "Read the file once, before the loop, and keep its data in memory.";
}

bool judge_reopen_loop(struct evidence *evidence, struct finding *finding)
{
    const struct file_row *row = worst_row(evidence, finding, FILE_USERS, reopening_s);
    if (!row)
        return false;
    finding->text = describe_opens(finding, row);
    finding->advice = text_copy(cure_for_reopening(row));
    return true;
}

static double syncing_s(__attribute__((unused)) const struct evidence *evidence, const struct file_row *row)
{
    // A sync after much data waits for the data, however seldom it is done.
    return row->syncs >= 20 * ranks_of(row) && row->written_bytes < row->syncs * (1 << 20) ? row->sync_s : 0;
}

bool judge_sync_loop(struct evidence *evidence, struct finding *finding)
{
    const struct file_row *row = worst_row(evidence, finding, FILE_USERS, syncing_s);
    if (!row)
        return false;
    bool is_database = false;
    SHEET_EACH (file_row, other, evidence_files(evidence))
        is_database |= other->syncs > 0 && fits_pattern(other->path, "*-@(journal|wal)");
    finding->text = text_format("%s syncs of %s took %s s.", figure_count(row->syncs).text, row->name,
                                figure_seconds(finding->seconds).text);
    finding->advice = text_copy(is_database ? "Commit once, after the loop, and not after each row."
                                            : "Call fsync once, after the loop, or only at each checkpoint.");
    return true;
}

// The rule small-io has those on a local disk, a pipe or a device.
static double small_requests_s(const struct evidence *evidence, const struct file_row *row)
{
    const struct storage *storage = storage_of(row->file_system);
    double calls = 0;
    for (unsigned i = 0; i < storage->small_classes; i++)
        calls += row->sizes[i];
    bool are_small = calls >= 0.8 * (row->reads + row->writes) && calls >= 16 * row->opens;
    return storage->is_shared && are_small && has_many(evidence, row, calls) ? row->read_s + row->write_s : 0;
}

bool judge_small_requests(struct evidence *evidence, struct finding *finding)
{
    const struct file_row *row = worst_row(evidence, finding, FILE_USERS, small_requests_s);
    if (!row)
        return false;
    double calls = row->reads + row->writes;
    finding->text =
        text_format("%s reads and writes of %s, of %s on average, took %s s on %s.", figure_count(calls).text,
                    row->name, figure_bytes((row->read_bytes + row->written_bytes) / calls).text,
                    figure_seconds(finding->seconds).text, row->storage);
    // These libraries open the file themselves, so a buffer of the language's would not help.
    bool has_own_io = fits_pattern(row->path, "*.@(h5|h5ad|hdf|hdf5|nc|nc4|db|sqlite|sqlite3)");
    enum language language = has_own_io ? LANGUAGE_UNKNOWN : language_at(evidence, row);
    finding->advice = text_format("Move 1 MiB or more at a time, and do not flush after each record%s.",
                                  language == LANGUAGE_PYTHON ? ": open(..., buffering=1 << 20)"
                                  : language == LANGUAGE_C    ? ": give setvbuf a buffer of that size"
                                  : language == LANGUAGE_FORTRAN
                                      ? ": with gfortran, set GFORTRAN_FORMATTED_BUFFER_SIZE=1048576 and "
                                        "GFORTRAN_UNFORMATTED_BUFFER_SIZE=1048576"
                                      : "");
    return true;
}

// No file that was seen is larger than `largest_bytes`, so this errs low. Each rank needs its own copy.
static double times_read(const struct file_row *row)
{
    return row->largest_bytes > 0 ? row->read_bytes / (row->largest_bytes * row->files * copies_of(row)) : 0;
}

static double rereading_s(const struct evidence *evidence, const struct file_row *row)
{
    const struct totals *job = &evidence->analysis->job;
    double size_bytes = row->largest_bytes * row->files;
    bool fits = job->rank_count * (size_bytes + job->peak_bytes) < job->memory_limit_bytes / 2;
    bool stays_same = row->written_bytes < row->read_bytes / 3;
    return times_read(row) >= 4 && fits && stays_same ? row->read_s * (1 - 1 / times_read(row)) : 0;
}

bool judge_repeated_reads(struct evidence *evidence, struct finding *finding)
{
    const struct file_row *row = worst_row(evidence, finding, FILE_USERS, rereading_s);
    if (!row)
        return false;
    finding->text = text_format("%s was read about %.0f times over: %s in all.", row->name, times_read(row),
                                figure_bytes(row->read_bytes).text);
    finding->advice = text_format("Read it once, and keep the data in memory. That takes about %s.",
                                  figure_bytes(row->largest_bytes * row->files).text);
    return true;
}

static double importing_s(const struct evidence *evidence, const struct file_row *row)
{
    bool is_slow =
        storage_of(row->file_system)->is_shared && has_many(evidence, row, row->opens + row->lookups);
    return is_slow ? row->time_s : 0;
}

bool judge_shared_imports(struct evidence *evidence, struct finding *finding)
{
    const struct file_row *row = worst_row(evidence, finding, FILE_PACKAGES, importing_s);
    if (!row)
        return false;
    finding->text = text_format("Loading packages from %s took %s s: %s opens and look-ups in %s.",
                                row->storage, figure_seconds(finding->seconds).text,
                                figure_count(row->opens + row->lookups).text, row->name);
    finding->advice = text_copy(
        "Pack the environment into one tar file, once. In the job, unpack it on the node's "
        "own disk (tar -xf env.tar -C $TMPDIR) and use that copy. A container image does the same.");
    return true;
}

// The others must be waiting for it: a rank that is set aside for output holds nobody up.
bool judge_one_rank_io(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct file_row *worst = NULL;
    double all_s = 0, alone_s = 0;
    SHEET_EACH (file_row, row, evidence_files(evidence)) {
        if (row->kind_id != FILE_USERS)
            continue;
        worst = worst ?: row;
        all_s += row->time_s;
        alone_s += row->slowest_rank == worst->slowest_rank ? row->slowest_s : 0;
    }
    if (analysis->job.rank_count < 2 || !worst || alone_s < 0.9 * all_s ||
        alone_s < 0.25 * evidence->wall_s || wall_times_measure(analysis).seconds[WALL_MPI] < 0.2 * alone_s)
        return false;
    finding->seconds = alone_s * (1 - 1.0 / analysis->job.rank_count);
    finding_at_place(finding, &worst->place);
    finding->text =
        text_format("Rank %.0f alone spent %s s on files, most of all on %s, while the others waited.",
                    worst->slowest_rank, figure_seconds(alone_s).text, worst->name);
    finding->advice =
        text_copy(worst->written_bytes >= worst->read_bytes
                      ? "Let each rank write its own part: with MPI_File_write_at_all, parallel HDF5, or a "
                        "file for each rank."
                      : "Let each rank read its own part: with MPI_File_read_at_all or parallel HDF5.");
    return true;
}

// The CPU time that turns numbers into text for a file, or back, by the user's lines.
static double measure_text(const struct analysis *analysis, struct line_vote *vote)
{
    enum { PLAIN, IN_FORTRAN, IN_TEXT };
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) uint8_t *states = alloc_zeroed(profile_count(profile, ROW_STACK), 1);
    AUTO(alloc_free) uint8_t *kinds = alloc_zeroed(profile_count(profile, ROW_FUNCTION), 1); // plus 1
    double cpu_s = 0;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack_account *stack = &analysis->stacks[id];
        uint32_t function = stack_tip(profile, id)->function;
        if (!stack->total_us)
            continue;
        kinds[function] = kinds[function] ?: (uint8_t)(function_kind(analysis, function) + 1);
        enum code_kind kind = kinds[function] - 1;
        uint8_t above = states[profile_stack(profile, id)->parent];
        states[id] =
            above == IN_TEXT || kind == CODE_TEXT_IO || (above == IN_FORTRAN && kind == CODE_CONVERTING)
                ? IN_TEXT
            : above == IN_FORTRAN || function_library(analysis, function) == LIBRARY_FORTRAN ? IN_FORTRAN
                                                                                             : PLAIN;
        if (states[id] == IN_TEXT && kind != CODE_TRANSFER) {
            cpu_s += (double)stack->self_us / 1e6;
            line_vote_add(vote, stack->own_frame, (double)stack->self_us / 1e6);
        }
    }
    return cpu_s;
}

bool judge_text_format(struct evidence *evidence, struct finding *finding)
{
    static const double slowest_bytes_per_s = 1e6;
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    double cpu_s = measure_text(evidence->analysis, &vote), bytes = 0;
    if (!vote.frame || !evidence_reaches(evidence, cpu_s, 0.3))
        return false;
    const struct file_row *file = NULL;
    uint32_t function = profile_frame(evidence->analysis->profile, vote.frame)->function;
    SHEET_EACH (file_row, row, evidence_files(evidence)) {
        if (row->kind_id == FILE_USERS && row->site.function == function &&
            row->read_bytes + row->written_bytes > bytes) {
            bytes = row->read_bytes + row->written_bytes;
            file = row;
        }
    }
    if (!file || bytes < vote.seconds * slowest_bytes_per_s)
        return false;
    finding->seconds = evidence_wall_s(evidence, cpu_s);
    finding_at_frame(finding, evidence, vote.frame);
    bool is_read = file->read_bytes > file->written_bytes;
    finding->text = text_format("%.0f%% of the CPU time goes to %s text, as in %s (%s).",
                                evidence_percent(evidence, cpu_s), is_read ? "parsing" : "formatting",
                                file->name, figure_bytes(bytes).text);
    enum language language = language_at(evidence, file);
    finding->advice = text_format(
        "%s: %s.", is_read ? "Convert it to a binary format once, and read that" : "Write a binary format",
        language == LANGUAGE_PYTHON    ? "np.save and np.load, or to_parquet and read_parquet"
        : language == LANGUAGE_R       ? "saveRDS(compress = FALSE) and readRDS"
        : language == LANGUAGE_FORTRAN ? "whole arrays, with form='unformatted' and access='stream'"
                                       : "whole arrays with fwrite and fread, or HDF5");
    return true;
}
