#include "record/collect/cores.h"

#include "hardware/counters/devices.h"
#include "record/collect/model/job.h"

#include <stdlib.h>

void cores_note(struct job *job, uint32_t cpu_number)
{
    if (!cpu_number || cpu_number >= 8 * sizeof job->seen_cores)
        return;
    uint8_t *byte = &job->seen_cores[cpu_number / 8], bit = 1U << cpu_number % 8;
    if (*byte & bit)
        return;
    *byte |= bit;
    char siblings[64];
    if (kernel_text(siblings, sizeof siblings, "/sys/devices/system/cpu/cpu%u/topology/thread_siblings_list",
                    cpu_number - 1))
        recording_write(
            &job->recording, ROW_CORE,
            &(struct core){job->recording.rank, cpu_number, (uint32_t)strtoul(siblings, NULL, 10) + 1});
}
