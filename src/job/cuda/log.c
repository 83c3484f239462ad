#include "job/cuda/log.h"

#include "base/clock.h"
#include "job/cuda/devices.h"
#include "job/cuda/log_file.h"
#include "job/cuda/tell.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CONTEXTS = 1024, VALUE_BYTES = 24 };

atomic_bool log_is_wanted;

static struct log_settings settings;
static struct log_owner owner;
static uint64_t origin_ns;

// No descriptor is kept between buffers, lest the job close it or a fork write its text again.
static struct log {
    uint32_t context;
    char *path; // null if it cannot be written
    FILE *text; // in memory, or null
    char *bytes;
    size_t size;
} logs[MOST_CONTEXTS];
static uint32_t log_count;

void log_open(void)
{
    if (!log_is_wanted && log_settings_read(&settings)) {
        origin_ns = clock_ns(CLOCK_REALTIME);
        log_is_wanted = true;
    }
}

void log_learn_rank(void)
{
    static atomic_bool is_known;
    if (!is_known && !atomic_exchange(&is_known, true))
        owner = log_find_owner();
}

// Without sonde there is nobody else to say so.
static void complain(const char *path, int error)
{
    probe_note("The COMPUTE_PROFILE log", NULL, "cannot write %s: %s", path, strerror(error));
    if (!probe_agent)
        (void)fprintf(stderr, "sonde: cannot write %s: %s\n", path, strerror(error));
}

static FILE *text_of(struct log *log)
{
    if (!log->text && log->path)
        log->text = open_memstream(&log->bytes, &log->size);
    return log->text;
}

static void write_head(FILE *out, uint32_t device, uint32_t number)
{
    (void)fprintf(out, "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE %u %s\n# CUDA_CONTEXT %u\n%s", device,
                  device_name(device), number + 1, settings.is_csv ? "# CUDA_PROFILE_CSV 1\n" : "");
    (void)fprintf(out, "# TIMESTAMPFACTOR %" PRIx64 "\n# SONDE_RANK %u\n%s", origin_ns, owner.rank,
                  settings.warnings);
    const char *comma = "";
    for (int column = 0; column < LOG_COLUMNS; column++) {
        const struct log_column_type *type = &log_columns[column];
        for (int axis = 0; settings.has[column] && axis < type->width; axis++, comma = ",")
            (void)fprintf(out, "%s%s%.*s", comma, type->key, type->width > 1, &"XYZ"[axis]);
    }
    (void)fputc('\n', out);
}

static FILE *log_for(uint32_t context, uint32_t device)
{
    for (uint32_t i = log_count; i-- > 0;)
        if (logs[i].context == context || log_count == MOST_CONTEXTS)
            return text_of(&logs[i]);
    char path[PATH_MAX] = "";
    int error = -log_file_create(&settings, owner, log_count, path);
    if (error)
        complain(path, error);
    struct log *log = &logs[log_count];
    *log = (struct log){context, error ? NULL : strdup(path)};
    if (text_of(log))
        write_head(log->text, device, log_count);
    log_count++;
    return log->text;
}

// A column that does not apply has an empty first value.
struct row {
    char values[LOG_COLUMNS][3][VALUE_BYTES];
    const char *method;
};

#define SET(row, column, axis, ...) (void)snprintf((row)->values[column][axis], VALUE_BYTES, __VA_ARGS__)

static void describe_kernel(struct row *row, const struct cupti_kernel *kernel)
{
    for (int axis = 0; axis < 3; axis++) {
        SET(row, settings.has[LOG_GRID] ? LOG_GRID : LOG_GRID_2D, axis, "%u", kernel->grid[axis]);
        SET(row, LOG_BLOCK, axis, "%u", kernel->block[axis]);
    }
    SET(row, LOG_DYNAMIC_SHARED, 0, "%u", kernel->dynamic_shared_bytes);
    SET(row, LOG_STATIC_SHARED, 0, "%u", kernel->static_shared_bytes);
    SET(row, LOG_REGISTERS, 0, "%u", kernel->registers);
    SET(row, LOG_CACHE_USED, 0, "%u", kernel->cache_configuration >> 4);
    SET(row, LOG_CACHE_WANTED, 0, "%u", kernel->cache_configuration & 15);
    double occupancy = device_occupancy(kernel->device, kernel);
    unsigned thousandths = (unsigned)(1000 * MAX(occupancy, 0) + 0.5);
    if (occupancy >= 0)
        SET(row, LOG_OCCUPANCY, 0, "%u.%03u", thousandths / 1000, thousandths % 1000);
}

static void describe_copy(struct row *row, const struct operation *operation)
{
    static const char *const ends[CUPTI_DIRECTIONS] = {"",     "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                                       "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"};
    const struct cupti_copy *copy = operation->copy;
    SET(row, LOG_BYTES, 0, "%" PRIu64, copy->bytes);
    if (operation->kind == GPU_MEMSET)
        return;
    const char *way = ends[copy->direction < CUPTI_DIRECTIONS ? copy->direction : 0];
    SET(row, LOG_METHOD, 0, "memcpy%s%s", way, copy->flags & CUPTI_COPY_IS_ASYNC ? "async" : "");
    row->method = row->values[LOG_METHOD][0];
    if (*way && (way[0] == 'H') != (way[3] == 'H')) {
        SET(row, LOG_DIRECTION, 0, "%d", way[3] == 'H');
        SET(row, LOG_HOST_MEMORY, 0, "%d", operation->host_memory == HOST_MEMORY_PINNED);
    }
}

// Through integers, since the job's locale may have a decimal comma.
static void set_time(struct row *row, enum log_column column, uint64_t time_ns)
{
    SET(row, column, 0, "%" PRIu64 ".%03u", time_ns / 1000, (unsigned)(time_ns % 1000));
}

static const char *value_of(const struct row *row, int column, int axis)
{
    return column == LOG_METHOD ? row->method : row->values[column][axis];
}

static void write_pairs(FILE *out, const struct row *row)
{
    for (int column = 0; column < LOG_COLUMNS; column++) {
        if (!settings.has[column] || !*value_of(row, column, 0))
            continue;
        (void)fprintf(out, "%s=[ %s", log_columns[column].key, value_of(row, column, 0));
        for (int axis = 1; axis < log_columns[column].width; axis++)
            (void)fprintf(out, ", %s", value_of(row, column, axis));
        (void)fputs(" ] ", out);
    }
}

// A row stops at its last value.
static void write_values(FILE *out, const struct row *row)
{
    int commas = 0;
    for (int column = 0; column < LOG_COLUMNS; column++) {
        for (int axis = 0; settings.has[column] && axis < log_columns[column].width; axis++, commas++) {
            const char *value = value_of(row, column, axis);
            for (; *value && commas; commas--)
                (void)fputc(',', out);
            (void)fputs(value, out);
        }
    }
}

void log_add(const struct operation *operation)
{
    FILE *out = operation->end_ns ? log_for(operation->context, operation->device) : NULL;
    if (!out)
        return;
    struct row row = {.method = operation->name};
    set_time(&row, LOG_TIMESTAMP, since(origin_ns, operation->start_ns));
    SET(&row, LOG_GPU_START, 0, "%" PRIx64, operation->start_ns);
    SET(&row, LOG_GPU_END, 0, "%" PRIx64, operation->end_ns);
    set_time(&row, LOG_GPU_TIME, operation->end_ns - operation->start_ns);
    set_time(&row, LOG_CPU_TIME, (uint64_t)(operation->launch.cpu_us * NS_PER_US));
    SET(&row, LOG_STREAM, 0, "%u", operation->stream);
    if (operation->kernel)
        describe_kernel(&row, operation->kernel);
    else
        describe_copy(&row, operation);
    (settings.is_csv ? write_values : write_pairs)(out, &row);
    (void)fputc('\n', out);
}

static void save(struct log *log)
{
    (void)fclose(log->text);
    log->text = NULL;
    FILE *file = fopen(log->path, "ae");
    if (file)
        (void)setvbuf(file, NULL, _IONBF, 0);
    bool is_written = file && fwrite(log->bytes, 1, log->size, file) == log->size;
    if ((file && fclose(file) != 0) || !is_written) {
        complain(log->path, errno);
        free(log->path);
        log->path = NULL;
    }
    free(log->bytes);
}

void log_flush(void)
{
    for (uint32_t i = 0; i < log_count; i++)
        if (logs[i].text)
            save(&logs[i]);
}

void log_refuse(const char *why)
{
    if (!log_is_wanted)
        return;
    log_learn_rank();
    log_settings_warn(&settings, "nothing is logged, since ", why);
    log_for(0, 0);
    log_flush();
}
