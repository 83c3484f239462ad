#include "output/report/inventory.h"

#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/json.h"
#include "record/devices/properties.h"

#include <string.h>
#include <time.h>

enum form { COUNT, BYTES, KILOHERTZ, YES_OR_NO, VERSION, THREE_AXES };

// A version and a size in three axes are attributes with consecutive numbers.
static const struct property {
    const char *key, *label;
    enum driver_attribute attribute; // 0 for the global memory
    enum form form;
} properties[] = {
    {"compute_capability", "Compute capability", ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, VERSION},
    {"multiprocessors", "Multiprocessors", ATTRIBUTE_MULTIPROCESSOR_COUNT, COUNT},
    {"global_memory_bytes", "Global memory", 0, BYTES},
    {"constant_memory_bytes", "Constant memory", ATTRIBUTE_TOTAL_CONSTANT_MEMORY, BYTES},
    {"shared_memory_per_block_bytes", "Shared memory per block", ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
     BYTES},
    {"registers_per_block", "Registers per block", ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, COUNT},
    {"warp_size", "Warp size", ATTRIBUTE_WARP_SIZE, COUNT},
    {"memory_pitch_bytes", "Largest memory pitch", ATTRIBUTE_MAX_PITCH, BYTES},
    {"threads_per_block", "Threads per block", ATTRIBUTE_MAX_THREADS_PER_BLOCK, COUNT},
    {"block_limits", "Largest block", ATTRIBUTE_MAX_BLOCK_DIM_X, THREE_AXES},
    {"grid_limits", "Largest grid", ATTRIBUTE_MAX_GRID_DIM_X, THREE_AXES},
    {"clock_khz", "Clock", ATTRIBUTE_CLOCK_RATE, KILOHERTZ},
    {"memory_clock_khz", "Memory clock", ATTRIBUTE_MEMORY_CLOCK_RATE, KILOHERTZ},
    {"texture_alignment_bytes", "Texture alignment", ATTRIBUTE_TEXTURE_ALIGNMENT, BYTES},
    {"concurrent_copy_and_execution", "Concurrent copy and execution", ATTRIBUTE_ASYNC_ENGINE_COUNT,
     YES_OR_NO},
    {"kernel_timeout", "Kernel time-out", ATTRIBUTE_KERNEL_EXEC_TIMEOUT, YES_OR_NO},
};

static const struct {
    int count;
    const char *text, *json; // formats for that many numbers
} forms[] = {
    [COUNT] = {1, "%.0f", "%.0f"},
    [BYTES] = {1, "%.0f bytes", "%.0f"},
    [KILOHERTZ] = {1, "%.0f kHz", "%.0f"},
    [YES_OR_NO] = {1},
    [VERSION] = {2, "%.0f.%.0f", "\"%.0f.%.0f\""},
    [THREE_AXES] = {3, "%.0f x %.0f x %.0f", "[%.0f, %.0f, %.0f]"},
};

static char *format_property(const struct inventory_request *request, int handle,
                             const struct property *property)
{
    double values[3] = {0};
    for (int i = 0; i < forms[property->form].count; i++) {
        int value = 0;
        size_t bytes = 0;
        if (handle < 0 ||
            (property->attribute ? request->driver->attribute(&value, property->attribute + i, handle)
                                 : request->driver->memory_bytes(&bytes, handle)))
            return text_copy(request->is_json ? "null" : "n/a");
        values[i] = value + (double)bytes;
    }
    static const char *const answers[2][2] = {{"no", "yes"}, {"false", "true"}};
    if (property->form == YES_OR_NO)
        return text_copy(answers[request->is_json][values[0] > 0]);
    return text_format(request->is_json ? forms[property->form].json : forms[property->form].text, values[0],
                       values[1], values[2]);
}

static void print_properties(struct page *page, const struct inventory_request *request,
                             const struct device *device)
{
    int handle = properties_find(request->driver, device->uuid);
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        AUTO(text_free) char *value = format_property(request, handle, &properties[i]);
        if (request->is_json)
            buffer_format(&page->text, "%s\"%s\": %s", i ? ", " : ", \"properties\": {", properties[i].key,
                          value);
        else
            page_say(page, STYLE_PLAIN, "  %-30s %s", properties[i].label, value);
    }
    buffer_text(&page->text, request->is_json ? "}" : "");
}

static struct figure mebibytes(double bytes)
{
    return figure_fixed(bytes / (1 << 20), 0);
}

static void put_object(struct page *page, const char *start, const struct field *fields,
                       const union cell *cells)
{
    AUTO(sheet_free) struct sheet sheet = sheet_new(NULL, fields);
    sheet_add(&sheet, cells);
    buffer_text(&page->text, start);
    json_put_members(page, &sheet, 0);
}

static void print_processes(struct page *page, const struct inventory_request *request,
                            const struct device *device)
{
    static const struct field fields[] = {
        {"pid", FIELD_INTEGER}, {"name", FIELD_TEXT}, {"memory_bytes", FIELD_BYTES}, {0}};
    AUTO(vec_free) process_list processes = {0};
    bool is_known = device_processes(&request->inventory->nvml, device, &processes);
    if (request->is_json)
        buffer_text(&page->text, is_known ? ", \"processes\": [" : ", \"processes\": null");
    else if (!is_known || !processes.count)
        page_say(page, STYLE_PLAIN, "  Processes  %s",
                 is_known ? "none" : "n/a: the driver does not report it");
    for (size_t i = 0; is_known && i < processes.count; i++) {
        const struct nvml_old_process *process = &processes.items[i];
        AUTO(text_free) char *name = device_process_name(process->pid);
        double bytes = process->memory_bytes == UNKNOWN_BYTES ? NAN : (double)process->memory_bytes;
        if (request->is_json) {
            put_object(page, i ? ", {" : "{", fields,
                       (union cell[]){cell_number(process->pid), cell_text(name), cell_number(bytes)});
            buffer_text(&page->text, "}");
        } else {
            page_say(page, STYLE_PLAIN, "  %-10s %s MiB   pid %u   %s", i ? "" : "Processes",
                     mebibytes(bytes).text, process->pid, name ? name : "");
        }
    }
    buffer_text(&page->text, request->is_json && is_known ? "]" : "");
}

static void print_device(struct page *page, const struct inventory_request *request,
                         const struct device *device)
{
    static const struct field fields[] = {{"number", FIELD_INTEGER},
                                          {"name", FIELD_TEXT},
                                          {"uuid", FIELD_TEXT},
                                          {"free_bytes", FIELD_BYTES},
                                          {"used_bytes", FIELD_BYTES},
                                          {"total_bytes", FIELD_BYTES},
                                          {0}};
    struct nvml_memory memory;
    double known = device_memory(&request->inventory->nvml, device, &memory) ? 1 : NAN;
    double free_bytes = known * (double)memory.free, used_bytes = known * (double)memory.used,
           total_bytes = known * (double)memory.total;
    if (request->is_json) {
        put_object(page, device == request->inventory->devices.items ? "{" : ", {", fields,
                   (union cell[]){cell_number(device->number), cell_text(device->name),
                                  cell_text(device->uuid), cell_number(free_bytes), cell_number(used_bytes),
                                  cell_number(total_bytes)});
    } else {
        page_end_line(page);
        page_say(page, STYLE_HEADING, "GPU %-8u %s   %s", device->number, device->name, device->uuid);
        page_say(page, STYLE_PLAIN, "  Memory     %s MiB free   %s MiB used   %s MiB total",
                 mebibytes(free_bytes).text, mebibytes(used_bytes).text, mebibytes(total_bytes).text);
    }
    print_processes(page, request, device);
    if (request->driver)
        print_properties(page, request, device);
    buffer_text(&page->text, request->is_json ? "}" : "");
}

static char *version_text(int version)
{
    return version > 0 ? text_format("%d.%d", version / 1000, version % 1000 / 10) : NULL;
}

void inventory_print(struct page *page, const struct inventory_request *request)
{
    static const struct field fields[] = {{"time", FIELD_TEXT},
                                          {"driver_version", FIELD_TEXT},
                                          {"cuda_driver_version", FIELD_TEXT},
                                          {"cuda_runtime_version", FIELD_TEXT},
                                          {0}};
    const struct nvml *nvml = &request->inventory->nvml;
    char now[64] = "", driver[NVML_TEXT_BYTES] = "";
    struct tm local;
    (void)strftime(now, sizeof now, request->is_json ? "%FT%T%z" : "%F %T %Z",
                   localtime_r(&(time_t){time(NULL)}, &local));
    nvml->driver_version(driver, sizeof driver - 1);
    int cuda_version = 0;
    if (nvml->cuda_version)
        nvml->cuda_version(&cuda_version);
    AUTO(text_free) char *cuda = version_text(cuda_version);
    AUTO(text_free) char *runtime = version_text(request->runtime_version);

    if (request->is_json) {
        put_object(page, "{", fields,
                   (union cell[]){cell_text(now), cell_text(*driver ? driver : NULL), cell_text(cuda),
                                  cell_text(runtime)});
        buffer_text(&page->text, ", \"devices\": [");
    } else {
        page_say(page, STYLE_PLAIN, "%s", now);
        page_say(page, STYLE_PLAIN, "Driver %s   CUDA driver API %s   CUDA runtime %s",
                 *driver ? driver : "n/a", cuda ? cuda : "n/a", runtime ? runtime : "n/a");
    }
    VEC_EACH (device, &request->inventory->devices)
        print_device(page, request, device);
    buffer_text(&page->text, request->is_json ? "]}\n" : "");
}
