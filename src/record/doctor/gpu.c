// The GPUs, as NVML knows them, and whether their work can be traced.
#include "core/alloc.h"
#include "hardware/nvidia/driver.h"
#include "record/devices/inventory.h"
#include "record/doctor/checks.h"
#include "record/doctor/trial.h"

#include <string.h>

#define GO_TO_A_GPU "if you use GPUs, run this on one, as with srun --gpus 1"

void check_cupti(const struct check *check, struct answer *answer)
{
    if (driver_load(&(struct driver){0})) {
        answer_add(answer, (struct verdict){check->subject, false, "it cannot be tried without a CUDA driver",
                                            GO_TO_A_GPU});
        return;
    }
    AUTO(trial_free) struct trial trial;
    trial_start_own_job(&trial, "cuda", NULL);
    trial_finish(&trial);
    struct verdict verdict = {check->subject, .extra = trial.lines[0]};
    if (!trial_went_well(&trial, &verdict, answer)) {
        if (trial.wait_status)
            verdict.remedy = "profile with --no-gpu-trace";
    } else if (*trial.lines[1]) {
        verdict.detail = trial.lines[1];
        verdict.remedy = "run where you have a GPU; if you do, tell your administrator";
    } else if (trial.probe_note) {
        verdict.detail = trial.probe_note;
        const char *remedy = strchr(trial.probe_note, 0) + 1;
        verdict.remedy =
            *remedy ? remedy
                    : "end the other tool if there is one, or load a CUDA module that suits the driver";
    } else if (!*trial.lines[0]) {
        verdict.detail = "the driver did not load sonde's CUDA library";
        verdict.remedy = "unset CUDA_INJECTION64_PATH if another tool has it, or install sonde again";
    } else {
        verdict.works = true;
        verdict.detail = "the trace of kernels and copies starts";
    }
    answer_add(answer, verdict);
}

// "4 x NVIDIA H100", for each run of like devices.
static void append_devices(const struct inventory *inventory, struct buffer *text)
{
    const struct device *devices = inventory->devices.items;
    for (size_t first = 0, end = 0; first < inventory->devices.count; first = end) {
        while (end < inventory->devices.count && strcmp(devices[end].name, devices[first].name) == 0)
            end++;
        buffer_format(text, "%zu x %s, ", end - first, devices[first].name);
    }
}

void check_gpu(const struct check *check, struct answer *answer)
{
    AUTO(inventory_close) struct inventory inventory = {0};
    AUTO(error_free) struct error *err = inventory_open(&inventory);
    AUTO(buffer_free) struct buffer text = {0};
    struct verdict verdict = {check->subject, !err && inventory.devices.count};
    if (verdict.works) {
        char version[NVML_TEXT_BYTES] = "";
        inventory.nvml.driver_version(version, sizeof version - 1);
        append_devices(&inventory, &text);
        buffer_format(&text, "driver %s", *version ? version : "unknown");
        verdict.detail = text.bytes;
    } else {
        verdict.detail = err ? err->message : "the NVIDIA driver has no device that this user may open";
        verdict.remedy = err && inventory.has_driver ? "ask your administrator to update or reload the driver"
                                                     : GO_TO_A_GPU;
    }
    answer_add(answer, verdict);
}
