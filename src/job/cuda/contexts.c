#include "job/cuda/contexts.h"

#include "base/clock.h"
#include "channel/gpu.h"

static void *contexts[GPU_MAX_DEVICES];
static size_t count;

void contexts_add_current(const struct driver *driver)
{
    void *current = NULL;
    driver->current_context(&current);
    for (size_t i = 0; i < count; i++)
        if (contexts[i] == current)
            return;
    if (current && count < GPU_MAX_DEVICES)
        contexts[count++] = current;
}

void contexts_forget(void)
{
    count = 0;
}

static bool await_idle(const struct driver *driver, void *context, uint64_t until_ns)
{
    void *event;
    if (driver->push_context(context) != 0)
        return false;
    int result = driver->new_event(&event, DRIVER_UNTIMED_EVENT);
    if (!result) {
        result = driver->record_context(context, event) ?: DRIVER_NOT_READY;
        for (bool is_last = false; result == DRIVER_NOT_READY && !is_last; result = driver->ask_event(event))
            is_last = clock_ns(CLOCK_MONOTONIC) > until_ns;
        driver->free_event(event);
    }
    driver->pop_context(&context);
    return !result;
}

bool contexts_await_idle(const struct driver *driver, uint64_t patience_ns)
{
    uint64_t until_ns = clock_ns(CLOCK_MONOTONIC) + patience_ns;
    contexts_add_current(driver);
    for (size_t i = 0; i < count; i++)
        if (!await_idle(driver, contexts[i], until_ns))
            return false;
    return true;
}
