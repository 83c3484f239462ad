#include "record/devices/inventory.h"

#include "core/alloc.h"
#include "core/file.h"

#include <string.h>

enum { MOST_INSTANCES = 64, USUAL_PROCESSES = 64, MOST_PROCESSES = 1 << 16 };

static void add_device(struct inventory *inventory, void *handle, uint32_t number)
{
    struct device device = {handle, number};
    inventory->nvml.name(handle, device.name, sizeof device.name - 1);
    if (inventory->nvml.uuid(handle, device.uuid, sizeof device.uuid - 1) == 0)
        VEC_PUSH(&inventory->devices, device);
}

static void add_gpu(struct inventory *inventory, void *handle, uint32_t number)
{
    const struct nvml *nvml = &inventory->nvml;
    size_t before = inventory->devices.count;
    unsigned capacity = 0;
    if (!nvml->instance_capacity || !nvml->instance || nvml->instance_capacity(handle, &capacity) != 0)
        capacity = 0;
    for (unsigned i = 0; i < MIN(capacity, MOST_INSTANCES); i++) {
        void *instance;
        if (nvml->instance(handle, i, &instance) == 0)
            add_device(inventory, instance, number);
    }
    if (inventory->devices.count == before)
        add_device(inventory, handle, number);
}

struct error *inventory_open(struct inventory *inventory)
{
    const struct nvml *nvml = &inventory->nvml;
    const char *missing = nvml_load(&inventory->nvml);
    if (missing && strcmp(missing, NVML_LIBRARY) == 0)
        return error_new("no NVIDIA driver: %s is not installed", missing);
    int code = missing ? 0 : nvml->init();
    inventory->has_driver = code != NVML_HAS_NO_DRIVER;
    if (!inventory->has_driver)
        return error_new("no NVIDIA driver: its library is installed, but its kernel module is not loaded");
    if (missing)
        return error_new("the NVIDIA driver is too old: it lacks %s", missing);
    unsigned count = 0;
    code = code ? code : nvml->device_count(&count);
    if (code)
        return error_new("the NVIDIA driver does not answer: %s", nvml->describe_error(code));
    for (unsigned i = 0; i < count; i++) {
        void *handle;
        if (nvml->device(i, &handle) == 0)
            add_gpu(inventory, handle, i);
    }
    return NULL;
}

void inventory_close(struct inventory *inventory)
{
    vec_free(&inventory->devices);
}

bool device_memory(const struct nvml *nvml, const struct device *device, struct nvml_memory *memory)
{
    *memory = (struct nvml_memory){.version = NVML_MEMORY_VERSION};
    if (nvml->memory && nvml->memory(device->handle, memory) == 0)
        return true;
    struct nvml_old_memory old;
    if (!nvml->old_memory || nvml->old_memory(device->handle, &old) != 0)
        return false;
    *memory = (struct nvml_memory){.total = old.total, .free = old.free, .used = old.used};
    return true;
}

// A process that both computes and draws is in both lists.
static void add_process(process_list *processes, const struct nvml_old_process *process)
{
    VEC_EACH (known, processes)
        if (known->pid == process->pid && known->memory_bytes == process->memory_bytes && process->pid)
            return;
    VEC_PUSH(processes, *process);
}

static bool list_processes(const struct nvml *nvml, const struct device *device, enum nvml_process_list kind,
                           process_list *processes)
{
    int (*list)(void *, unsigned *, void *) =
        nvml->processes[kind] ? nvml->processes[kind] : nvml->old_processes[kind];
    size_t entry_bytes =
        nvml->processes[kind] ? sizeof(struct nvml_process) : sizeof(struct nvml_old_process);
    for (unsigned room = USUAL_PROCESSES; list && room <= MOST_PROCESSES; room *= 4) {
        AUTO(alloc_free) char *entries = alloc_zeroed(room, entry_bytes);
        unsigned count = room;
        int code = list(device->handle, &count, entries);
        for (unsigned i = 0; !code && i < MIN(count, room); i++)
            add_process(processes, (const struct nvml_old_process *)(entries + i * entry_bytes));
        if (code != NVML_NEEDS_MORE_ROOM)
            return !code;
    }
    return false;
}

bool device_processes(const struct nvml *nvml, const struct device *device, process_list *processes)
{
    processes->count = 0;
    bool is_known = list_processes(nvml, device, LIST_COMPUTE, processes);
    list_processes(nvml, device, LIST_GRAPHICS, processes);
    list_processes(nvml, device, LIST_MPS, processes);
    return is_known;
}

char *device_process_name(uint32_t pid)
{
    AUTO(text_free) char *path = text_format("/proc/%u/comm", pid);
    AUTO(buffer_free) struct buffer name = {0};
    AUTO(error_free) struct error *err = file_read(path, 256, &name);
    return err || !name.size ? NULL : text_format("%.*s", (int)name.size - 1, name.bytes);
}
