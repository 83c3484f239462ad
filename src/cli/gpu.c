// sonde gpu: the machine's GPUs, their memory and their processes.
#include "cli/command.h"
#include "output/report/inventory.h"
#include "record/devices/properties.h"

#include <unistd.h>

struct settings {
    bool memory, properties, json, watch;
    uint32_t interval_s;
};

#define SETTING(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"mem", 0, OPTION_FLAG, SETTING(memory), NULL, "memory and processes, which are always shown; also -mem",
     .takes_one_dash = true},
    {"props", 0, OPTION_FLAG, SETTING(properties), NULL,
     "each device's properties and limits too; also -props", .takes_one_dash = true},
    {"json", 0, OPTION_FLAG, SETTING(json), NULL, "as one line of JSON"},
    {"watch", 'w', OPTION_FLAG, SETTING(watch), NULL, "again and again, until it is interrupted"},
    {"interval", 0, OPTION_NUMBER, SETTING(interval_s), "SECONDS", "time between updates of --watch (1)", 1,
     86400},
    {0},
};

static void print(const struct inventory_request *request, const char *before)
{
    AUTO(page_close) struct page page = page_open(stdout);
    page.wraps = false;
    buffer_text(&page.text, before);
    inventory_print(&page, request);
}

static struct error *show(void *untyped_settings, char **operands, int *status)
{
    const struct settings *settings = untyped_settings;
    *status = EXIT_USAGE;
    if (operands[0])
        return error_new("gpu takes no argument, but was given '%s'", operands[0]);
    if (settings->interval_s && !settings->watch)
        return error_new("--interval works only with --watch; add that option");
    *status = 0;
    AUTO(inventory_close) struct inventory inventory = {0};
    struct driver driver = {0};
    struct error *err = inventory_open(&inventory);
    if (!err && !inventory.devices.count)
        err = error_new("no GPU: the NVIDIA driver is loaded, but has no device that this user may open");
    if (!err && settings->properties)
        err = properties_open(&driver);
    if (err)
        return err;

    struct inventory_request request = {&inventory, settings->properties ? &driver : NULL, runtime_version(),
                                        settings->json};
    const char *clear_screen =
        settings->watch && !settings->json && isatty(STDOUT_FILENO) ? "\033[H\033[J" : NULL;
    print(&request, clear_screen ? clear_screen : "");
    while (settings->watch && fflush(stdout) == 0 && !ferror(stdout)) {
        sleep(MAX(settings->interval_s, 1));
        print(&request, clear_screen ? clear_screen : settings->json ? "" : "\n");
    }
    return NULL;
}

static const struct example examples[] = {
    {"sonde gpu", "memory and processes"},
    {"sonde gpu --props --json", "with each property, for a script"},
    {0},
};

const struct command gpu_command = {
    .name = "gpu",
    .usage = "[OPTIONS]",
    .summary = "List the GPUs, with their memory and their processes.",
    .examples = examples,
    .statuses = usual_statuses,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = show,
};
