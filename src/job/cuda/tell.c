#include "job/cuda/tell.h"

#include <string.h>

bool tell(enum gpu_message message, uint32_t device, const void *body, size_t size)
{
    struct gpu_record *record = probe_agent ? probe_agent->reserve(RECORD_GPU, sizeof *record + size) : NULL;
    if (!record)
        return false;
    record->message = message;
    record->device = device;
    if (size)
        memcpy(record->body, body, size);
    probe_agent->commit(&record->record);
    return true;
}
