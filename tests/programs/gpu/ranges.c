// build: cc -O1 -g {src} -o ranges -ldl
// Plays a copy of NVTX, and pushes a range in each way that there is.
#include "nvidia/nvtx.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { MODULES = 8, FUNCTIONS = 16 };

static nvtx_function *functions[MODULES][FUNCTIONS], **slots[MODULES][FUNCTIONS];

static int functions_of(int module, nvtx_function ****table, unsigned *last)
{
    for (int i = 1; i < FUNCTIONS; i++)
        slots[module][i] = &functions[module][i];
    *table = slots[module];
    *last = FUNCTIONS - 1;
    return 1;
}

static const void *table_of(uint32_t id)
{
    static const struct nvtx_callbacks callbacks = {sizeof callbacks, functions_of};
    return id == NVTX_CALLBACKS_TABLE ? &callbacks : NULL;
}

#define CALL(module, number, ...) ((void *(*)())functions[module][number])(__VA_ARGS__)

int main(void)
{
    void *tool = dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_LAZY);
    ((int (*)(const void *(*)(uint32_t)))dlsym(tool, "InitializeInjectionNvtx2"))(table_of);
    struct nvtx_event event = {3, sizeof event, .message_type = NVTX_REGISTERED};
    event.message = CALL(NVTX_DOMAINS, NVTX_REGISTER_TEXT, NULL, "registered");
    CALL(NVTX_CORE, NVTX_POP);
    CALL(NVTX_CORE, NVTX_START_TEXT, "started");
    CALL(NVTX_CORE, NVTX_PUSH_TEXT, "outer");
    for (int i = 0; i < 3; i++) {
        CALL(NVTX_CORE, NVTX_PUSH_WIDE, L"wide é € 😀");
        CALL(NVTX_CORE, NVTX_POP);
    }
    CALL(NVTX_DOMAINS, NVTX_DOMAIN_PUSH_EVENT, NULL, &event);
    CALL(NVTX_DOMAINS, NVTX_DOMAIN_POP, NULL);
    CALL(NVTX_CORE, NVTX_POP);
}
