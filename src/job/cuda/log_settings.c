#include "job/cuda/log_settings.h"

#include "job/cuda/tell.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct log_column_type log_columns[LOG_COLUMNS] = {
    [LOG_TIMESTAMP] = {"timestamp", "timestamp", 1},
    [LOG_GPU_START] = {"gpustarttimestamp", "gpustarttimestamp", 1},
    [LOG_GPU_END] = {"gpuendtimestamp", "gpuendtimestamp", 1},
    [LOG_METHOD] = {NULL, "method", 1},
    [LOG_GPU_TIME] = {NULL, "gputime", 1},
    [LOG_CPU_TIME] = {NULL, "cputime", 1},
    [LOG_GRID_2D] = {"gridsize", "gridsize", 2},
    [LOG_GRID] = {"gridsize3d", "gridsize", 3},
    [LOG_BLOCK] = {"threadblocksize", "threadblocksize", 3},
    [LOG_DYNAMIC_SHARED] = {"dynsmemperblock", "dynsmemperblock", 1},
    [LOG_STATIC_SHARED] = {"stasmemperblock", "stasmemperblock", 1},
    [LOG_REGISTERS] = {"regperthread", "regperthread", 1},
    [LOG_OCCUPANCY] = {NULL, "occupancy", 1},
    [LOG_STREAM] = {"streamid", "streamid", 1},
    [LOG_CACHE_USED] = {"cacheconfigexecuted", "cacheconfigexecuted", 1},
    [LOG_CACHE_WANTED] = {"cacheconfigrequested", "cacheconfigrequested", 1},
    [LOG_BYTES] = {"memtransfersize", "memtransfersize", 1},
    [LOG_DIRECTION] = {"memtransferdir", "memtransferdir", 1},
    [LOG_HOST_MEMORY] = {"memtransferhostmemtype", "memtransferhostmemtype", 1},
};

// Each has an older spelling. Null if it is empty.
static const char *variable(const char *suffix)
{
    static const char *const prefixes[] = {"COMPUTE_PROFILE", "CUDA_PROFILE"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s%s", prefixes[i], suffix);
        const char *value = getenv(name);
        if (value && *value)
            return value;
    }
    return NULL;
}

static bool is_on(const char *value)
{
    return value && strcmp(value, "0") != 0;
}

void log_settings_warn(struct log_settings *settings, const char *what, const char *detail)
{
    size_t used = strlen(settings->warnings);
    if (used + strlen(what) + strlen(detail) + sizeof "NV_Warning: \n" <= sizeof settings->warnings)
        (void)snprintf(settings->warnings + used, sizeof settings->warnings - used, "NV_Warning: %s%s\n",
                       what, detail);
    probe_note("A part of the COMPUTE_PROFILE log", NULL, "%s%s", what, detail);
}

static bool take_option(struct log_settings *settings, const char *name, const char *value)
{
    for (int column = 0; column < LOG_COLUMNS && !*value; column++)
        if (log_columns[column].option && strcasecmp(name, log_columns[column].option) == 0)
            return settings->has[column] = true;
    if (strcasecmp(name, "profilelogformat") == 0 &&
        (!strcasecmp(value, "CSV") || !strcasecmp(value, "KVP"))) {
        settings->is_csv = strcasecmp(value, "CSV") == 0;
        return true;
    }
    // These ask for what is always so.
    return strcasecmp(name, "conckerneltrace") == 0 ||
           (!strcasecmp(name, "enableonstart") && !strcmp(value, "1"));
}

static void read_options(struct log_settings *settings, const char *path)
{
    char line[4096], name[64], value[64];
    FILE *file = fopen(path, "re");
    while (file && fscanf(file, " %4095[^\r\n]", line) == 1) {
        line[strcspn(line, "#")] = *value = 0;
        if (sscanf(line, "%63s %63s", name, value) >= 1 && !take_option(settings, name, value))
            log_settings_warn(settings, "this option is not supported: ", line);
    }
    if (!file || ferror(file)) {
        (void)snprintf(line, sizeof line, "%s: %s", path, strerror(errno));
        log_settings_warn(settings, "COMPUTE_PROFILE_CONFIG cannot be read: ", line);
    }
    if (file)
        (void)fclose(file);
}

bool log_settings_read(struct log_settings *settings)
{
    if (!is_on(variable("")))
        return false;
    for (int column = 0; column < LOG_COLUMNS; column++)
        settings->has[column] = !log_columns[column].option;
    if (variable("_CONFIG"))
        read_options(settings, variable("_CONFIG"));
    settings->has[LOG_GRID_2D] &= !settings->has[LOG_GRID];
    if (variable("_CSV"))
        settings->is_csv = is_on(variable("_CSV"));
    const char *pattern = variable("_LOG");
    (void)snprintf(settings->pattern, sizeof settings->pattern, "%s",
                   pattern ? pattern : "compute_profile_%r.log");
    if (!getcwd(settings->directory, sizeof settings->directory))
        strcpy(settings->directory, ".");
    return true;
}
