#include "hardware/nvidia/cupti.h"

#include "hardware/nvidia/library.h"

#define AT(member) offsetof(struct cupti, member)

static const struct library_function functions[] = {
    {"cuptiGetVersion", AT(version), true},
    {"cuptiGetResultString", AT(describe_error), true},
    {"cuptiSubscribe", AT(subscribe), true},
    {"cuptiUnsubscribe", AT(unsubscribe), true},
    {"cuptiEnableCallback", AT(enable_callback), true},
    {"cuptiGetCallbackName", AT(callback_name), true},
    {"cuptiActivityRegisterCallbacks", AT(offer_buffers), true},
    {"cuptiActivityEnable", AT(enable), true},
    {"cuptiActivityDisable", AT(disable), true},
    {"cuptiActivityFlushAll", AT(flush), true},
    {"cuptiActivityGetNextRecord", AT(next_record), true},
    {"cuptiActivityGetNumDroppedRecords", AT(take_dropped), true},
    {"cuptiGetTimestamp", AT(now_ns), true},
    {"cuptiGetDeviceId", AT(device_of), true},
    {"cuptiFinalize", AT(detach)},
    {"cuptiActivityConfigureUnifiedMemoryCounter", AT(choose_migrations)},
    {0},
};

const char *cupti_bind(void *handle, struct cupti *cupti)
{
    return library_bind(handle, functions, cupti);
}
