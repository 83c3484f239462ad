// The floor for a trace: CUPTI records each kernel, and the records are thrown away.
#include <cstdlib>
#include <cupti.h>

static void give(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 20;
    *buffer = (uint8_t *)malloc(*size);
    *most_records = 0;
}

static void take(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t)
{
    free(buffer);
}

extern "C" int InitializeInjection()
{
    atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
    return cuptiActivityRegisterCallbacks(give, take) == CUPTI_SUCCESS &&
           cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
}
