#include "record/devices/effort.h"

#include "base/clock.h"

// The counters are refreshed no more often: see nvmlGpmSampleGet in nvml.h.
#define LEAST_SPAN_NS (100 * NS_PER_MS)

static const uint32_t metrics[] = {
    [PART_MULTIPROCESSORS] = METRIC_MULTIPROCESSORS,
    [PART_WARPS] = METRIC_OCCUPANCY,
    [PART_TENSOR_CORES] = METRIC_TENSOR,
    [PART_FP64] = METRIC_FP64,
    [PART_FP32] = METRIC_FP32,
    [PART_MEMORY] = METRIC_MEMORY_BANDWIDTH,
    [GPU_PARTS] = METRIC_PCIE_SENT,
    METRIC_PCIE_RECEIVED,
    METRIC_NVLINK_SENT,
    METRIC_NVLINK_RECEIVED,
};

static bool start(const struct nvml *nvml, void *device, struct effort_meter *meter)
{
    struct nvml_support support = {NVML_GPM_VERSION};
    return nvml->has_metrics && nvml->new_sample && nvml->take_sample && nvml->compare_samples &&
           nvml->has_metrics(device, &support) == 0 && support.is_supported &&
           nvml->new_sample(&meter->samples[0]) == 0 && nvml->new_sample(&meter->samples[1]) == 0;
}

// A link that the device lacks has an error of its own.
static double bytes_per_s(const struct nvml_metric *both_ways)
{
    return both_ways[0].error || both_ways[1].error ? 0
                                                    : (both_ways[0].value + both_ways[1].value) * (1 << 20);
}

static struct effort compare(const struct nvml *nvml, const struct effort_meter *meter, uint64_t span_ns)
{
    struct nvml_comparison asked = {NVML_GPM_VERSION, COUNT_OF(metrics), meter->samples[0],
                                    meter->samples[1]};
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        asked.metrics[i].id = metrics[i];
    if (nvml->compare_samples(&asked) != 0)
        return (struct effort){0};
    struct effort effort = {span_ns, .pcie_bytes_per_s = bytes_per_s(&asked.metrics[GPU_PARTS]),
                            .nvlink_bytes_per_s = bytes_per_s(&asked.metrics[GPU_PARTS + 2])};
    for (size_t part = 0; part < GPU_PARTS; part++) {
        if (asked.metrics[part].error || !(asked.metrics[part].value >= 0))
            return (struct effort){0};
        effort.percents[part] = MIN(asked.metrics[part].value, 100);
    }
    return effort;
}

struct effort effort_read(const struct nvml *nvml, void *device, struct effort_meter *meter)
{
    meter->has_failed |= !meter->samples[1] && !meter->has_failed && !start(nvml, device, meter);
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), span_ns = now_ns - meter->sampled_ns;
    if (meter->has_failed || span_ns <= LEAST_SPAN_NS || nvml->take_sample(device, meter->samples[1]) != 0)
        return (struct effort){0};
    struct effort effort = meter->sampled_ns ? compare(nvml, meter, span_ns) : (struct effort){0};
    *meter = (struct effort_meter){{meter->samples[1], meter->samples[0]}, now_ns};
    return effort;
}
