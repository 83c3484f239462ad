#include "analysis/gpu/logs.h"

#include "core/alloc.h"
#include "core/file.h"
#include "record/symbols/names.h"

#include "core/match.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_LINE_BYTES = 1 << 16, MOST_NAMED_ROWS = 20 };

static const char version_mark[] = "# CUDA_PROFILE_LOG_VERSION", warning_mark[] = "NV_Warning";

enum value { METHOD, GPU_TIME, CPU_TIME, OCCUPANCY, BYTES, VALUES };
static const char *const keys[VALUES] = {"method", "gputime", "cputime", "occupancy", "memtransfersize"};

struct method {
    uint32_t name, rank, source, unused;
    double calls, shortest_us, longest_us;
    double sums[VALUES], counts[VALUES];
    double all_ranks_us;
};

// Logs are of one rank only if they have one number and one *source*. That of a log which states its rank is
// its folder. Any other is its own, since the number in its name may be just a context's.
struct log {
    const char *path;
    uint32_t rank, source;
    size_t line, bad_rows;
    bool has_pairs;
    size_t column_count;    // 0 until the line of titles
    size_t columns[VALUES]; // where each is in a row of values, plus 1
};

static void file_close(FILE **file)
{
    if (*file)
        (void)fclose(*file);
}

bool gpu_log_is_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    char start[sizeof version_mark] = "";
    AUTO(file_close) FILE *file = fopen(path, "re");
    if (file && fgets(start, sizeof start, file) &&
        (starts_with(start, version_mark) || starts_with(start, warning_mark)))
        return true;
    return ends_with(path, ".log");
}

struct table gpu_logs_table(void)
{
    return TABLE_OF(struct method, calls);
}

// As in cuda_profile_12.log.
static uint32_t rank_in_name(const char *path, uint32_t otherwise)
{
    const char *name = path_name(path), *digits = strchr(name, 0);
    while (digits > name && !isdigit((unsigned char)digits[-1]))
        digits--;
    while (digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    return isdigit((unsigned char)*digits) ? (uint32_t)strtoul(digits, NULL, 10) : otherwise;
}

static enum value value_named(const char *key)
{
    enum value value = METHOD;
    while (value < VALUES && strcasecmp(keys[value], key) != 0)
        value++;
    return value;
}

// Null after the last. It loses the spaces and quotes round it, which no name or number has.
static char *next_cell(char **line)
{
    static const char wrapping[] = " \t\"";
    char *cell = strsep(line, ",");
    if (!cell)
        return NULL;
    for (char *end = strchr(cell, 0); end > cell && strchr(wrapping, end[-1]);)
        *--end = 0;
    return cell + strspn(cell, wrapping);
}

// False if the line has none.
static bool read_titles(struct log *log, const char *line)
{
    if (!strcasestr(line, keys[GPU_TIME]))
        return false;
    AUTO(text_free) char *copy = text_copy(line);
    struct log titled = {log->path, log->rank, log->source, log->line, log->bad_rows, log->has_pairs};
    for (char *rest = copy, *title; (title = next_cell(&rest));) {
        titled.column_count++;
        if (value_named(title) < VALUES)
            titled.columns[value_named(title)] = titled.column_count;
    }
    if (!titled.columns[METHOD] || !titled.columns[GPU_TIME])
        return false;
    *log = titled;
    return true;
}

// Each of these returns what is wrong with the row, or null.
static const char *split_pairs(char *line, const char *texts[VALUES])
{
    while (*(line += strspn(line, " "))) {
        char *open = strstr(line, "=[ "), *close = open ? strstr(open + 2, " ]") : NULL;
        if (!close)
            return "it does not have the form key=[ value ]";
        *open = *close = 0;
        if (value_named(line) < VALUES)
            texts[value_named(line)] = MIN(open + 3, close);
        line = close + 2;
    }
    return NULL;
}

static const char *split_values(const struct log *log, char *line, const char *texts[VALUES])
{
    size_t column = 0;
    for (char *text; (text = next_cell(&line));) {
        if (++column > log->column_count && *text)
            return log->column_count ? "it has more values than there are columns"
                                     : "no line of column names comes before it";
        for (int value = 0; value < VALUES; value++)
            texts[value] = log->columns[value] == column ? text : texts[value];
    }
    return NULL;
}

// A row that someone has added in a spreadsheet. A kernel may have such a name too, but it has an occupancy.
static bool sums_others(const char *name, double occupancy)
{
    return fits_pattern(
               name,
               "@(?([Gg]rand |[Ss]ub)[Tt]otal|?(GRAND |SUB)TOTAL|Sum|SUM|Mean|Average)?([sS])?([ :]*)") &&
           !(occupancy > 0 && occupancy <= 1);
}

static const char *add_row(const struct log *log, const char *texts[VALUES], struct profile *profile,
                           struct table *methods)
{
    if (!texts[METHOD] || !*texts[METHOD] || !texts[GPU_TIME] || !*texts[GPU_TIME])
        return "it lacks a method or a gputime";
    double numbers[VALUES] = {NAN};
    for (int value = GPU_TIME; value < VALUES; value++) {
        char *end = NULL;
        numbers[value] = texts[value] && *texts[value] ? strtod(texts[value], &end) : NAN;
        if (end && (*end || !isfinite(numbers[value]) || numbers[value] < 0))
            return "a time, an occupancy or a size in it is not a number";
    }
    if (sums_others(texts[METHOD], numbers[OCCUPANCY]))
        return "it is a total of other rows, not a kernel";
    struct method *method = table_upsert(
        methods, (uint32_t[]){profile_intern(profile, texts[METHOD]), log->rank, log->source, 0}, NULL);
    method->shortest_us =
        method->calls++ > 0 ? fmin(method->shortest_us, numbers[GPU_TIME]) : numbers[GPU_TIME];
    method->longest_us = fmax(method->longest_us, numbers[GPU_TIME]);
    for (int value = GPU_TIME; value < VALUES; value++) {
        method->sums[value] += isnan(numbers[value]) ? 0 : numbers[value];
        method->counts[value] += !isnan(numbers[value]);
    }
    return NULL;
}

static const char *read_line(struct log *log, char *line, struct profile *profile, struct table *methods)
{
    static const char rank_mark[] = "# SONDE_RANK ";
    bool is_whole = strchr(line, '\n');
    line[strcspn(line, "\r\n")] = 0;
    if (starts_with(line, rank_mark)) {
        size_t folder_bytes = (size_t)(path_name(log->path) - log->path);
        log->rank = (uint32_t)strtoul(line + strlen(rank_mark), NULL, 10);
        log->source = folder_bytes ? profile_intern_bytes(profile, log->path, folder_bytes)
                                   : profile_intern(profile, "./");
    }
    const char *start = line + strspn(line, " \t\",");
    if (*start == '#' || !*start || starts_with(start, warning_mark))
        return NULL;
    const char *texts[VALUES] = {0};
    bool is_pairs = strstr(line, "=[");
    if (!is_pairs && read_titles(log, line))
        return NULL;
    log->has_pairs |= is_pairs;
    if (!is_whole && !is_pairs)
        return "it has no end, so its last value may be cut short";
    const char *fault = is_pairs ? split_pairs(line, texts) : split_values(log, line, texts);
    return fault ? fault : add_row(log, texts, profile, methods);
}

struct error *gpu_log_read(const char *path, uint32_t position, struct profile *profile,
                           struct table *methods)
{
    AUTO(file_close) FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno("%s", path);
    struct log log = {path, rank_in_name(path, position), profile_intern(profile, path)};
    AUTO(alloc_free) char *line = alloc_zeroed(MOST_LINE_BYTES, 1);
    while (fgets(line, MOST_LINE_BYTES, file)) {
        if (++log.line && strlen(line) == MOST_LINE_BYTES - 1)
            return error_new("%s:%zu: the line is longer than %d bytes", path, log.line, MOST_LINE_BYTES);
        const char *fault = read_line(&log, line, profile, methods);
        if (fault && ++log.bad_rows <= MOST_NAMED_ROWS)
            VEC_PUSH(&profile->problems,
                     text_format("%s:%zu: this row is left out: %s", path, log.line, fault));
    }
    if (ferror(file))
        return error_from_errno("%s", path);
    if (!log.column_count && !log.has_pairs)
        return error_new("%s is not a COMPUTE_PROFILE log: it has no line of column names, such as "
                         "method,gputime",
                         path);
    if (log.bad_rows > MOST_NAMED_ROWS)
        VEC_PUSH(&profile->problems,
                 text_format("%s: %zu more rows are left out", path, log.bad_rows - MOST_NAMED_ROWS));
    return NULL;
}

static int by_time_and_rank(const void *left, const void *right)
{
    const struct method *a = left, *b = right;
    return a->all_ranks_us != b->all_ranks_us ? COMPARE(b->all_ranks_us, a->all_ranks_us)
           : a->name != b->name               ? COMPARE(a->name, b->name)
           : a->rank != b->rank               ? COMPARE(a->rank, b->rank)
                                              : COMPARE(a->source, b->source);
}

static bool has_rank_twice(const struct table *methods)
{
    struct first {
        uint32_t rank, source;
    };
    AUTO(table_free) struct table firsts = TABLE_OF(struct first, source);
    TABLE_EACH (const struct method, method, methods) {
        struct first *first = table_upsert(&firsts, &method->rank, NULL);
        if (first->source && first->source != method->source)
            return true;
        first->source = method->source;
    }
    return false;
}

static const struct field fields[] = {
    {"name", FIELD_FUNCTION, "kernel"},
    {"symbol", FIELD_TEXT},
    {"rank", FIELD_INTEGER},
    {"calls", FIELD_COUNT},
    {"time_s", FIELD_DURATION, "GPU"},
    {"cpu_s", FIELD_DURATION, "CPU"},
    {"mean_s", FIELD_DURATION, "mean"},
    {"shortest_s", FIELD_DURATION},
    {"longest_s", FIELD_DURATION},
    {"occupancy_percent", FIELD_PERCENT, "occupancy"},
    {"bytes", FIELD_BYTES},
    {"from", FIELD_TEXT},
    {0},
};

struct sheet gpu_logs_sheet(const struct profile *profile, struct table *methods)
{
    AUTO(alloc_free) double *all_ranks_us = alloc_zeroed(profile_count(profile, ROW_STRING), sizeof(double));
    TABLE_EACH (const struct method, method, methods)
        all_ranks_us[method->name] += method->sums[GPU_TIME];
    TABLE_EACH (struct method, method, methods)
        method->all_ranks_us = all_ranks_us[method->name];
    vec_sort(methods->rows, methods->count, methods->row_size, by_time_and_rank);

    bool is_rank_ambiguous = has_rank_twice(methods);
    struct sheet sheet = sheet_new(profile, fields);
    TABLE_EACH (const struct method, method, methods) {
        struct buffer name = {0};
        name_from_symbol(profile_string(profile, method->name), &name);
        sheet_add(&sheet, (union cell[]){
                              sheet_keep(&sheet, name.bytes),
                              cell_string(profile, method->name),
                              cell_number(method->rank),
                              cell_number(method->calls),
                              cell_seconds(method->sums[GPU_TIME]),
                              cell_seconds(method->counts[CPU_TIME] > 0 ? method->sums[CPU_TIME] : NAN),
                              cell_seconds(method->sums[GPU_TIME] / method->calls),
                              cell_seconds(method->shortest_us),
                              cell_seconds(method->longest_us),
                              cell_percent(method->sums[OCCUPANCY], method->counts[OCCUPANCY]),
                              cell_number(method->counts[BYTES] > 0 ? method->sums[BYTES] : NAN),
                              cell_string(profile, is_rank_ambiguous ? method->source : 0),
                          });
    }
    return sheet;
}
