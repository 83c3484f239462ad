// build: cc -O1 -g {src} -o ranges -ldl -pthread
// Plays a copy of NVTX, and makes ranges in the way that its argument names.
#include "hardware/nvidia/nvtx.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

static struct nvtx_event *event_for(const char *text)
{
    static struct nvtx_event event = {3, sizeof event, .message_type = NVTX_REGISTERED};
    event.message = CALL(NVTX_DOMAINS, NVTX_REGISTER_TEXT, NULL, text);
    return &event;
}

static void pushed(void)
{
    CALL(NVTX_CORE, NVTX_POP);
    CALL(NVTX_CORE, NVTX_PUSH_TEXT, "outer");
    for (int i = 0; i < 3; i++) {
        CALL(NVTX_CORE, NVTX_PUSH_WIDE, L"wide é € 😀");
        CALL(NVTX_CORE, NVTX_POP);
    }
    CALL(NVTX_DOMAINS, NVTX_DOMAIN_PUSH_EVENT, NULL, event_for("registered"));
    CALL(NVTX_DOMAINS, NVTX_DOMAIN_POP, NULL);
    for (int i = 0; i < 300; i++)
        CALL(NVTX_CORE, NVTX_PUSH_TEXT, "deep");
    for (int i = 0; i < 301; i++)
        CALL(NVTX_CORE, NVTX_POP);
}

// Prints the level that each call returns.
static void domains(void)
{
    void *library = CALL(NVTX_DOMAINS, NVTX_DOMAIN_CREATE_TEXT, "library");
    void *same = CALL(NVTX_DOMAINS, NVTX_DOMAIN_CREATE_WIDE, L"library");
    long levels[6], *level = levels;
    *level++ = (long)CALL(NVTX_CORE, NVTX_PUSH_TEXT, "whole");
    *level++ = (long)CALL(NVTX_DOMAINS, NVTX_DOMAIN_POP, library);
    *level++ = (long)CALL(NVTX_CORE, NVTX_PUSH_TEXT, "first");
    *level++ = (long)CALL(NVTX_DOMAINS, NVTX_DOMAIN_PUSH_EVENT, library, event_for("crossing"));
    *level++ = (long)CALL(NVTX_CORE, NVTX_POP);
    CALL(NVTX_CORE, NVTX_PUSH_TEXT, "second");
    *level++ = (long)CALL(NVTX_DOMAINS, NVTX_DOMAIN_POP, same);
    CALL(NVTX_CORE, NVTX_PUSH_TEXT, "inside");
    for (int i = 0; i < 3; i++)
        CALL(NVTX_CORE, NVTX_POP);
    for (long *each = levels; each < level; each++)
        printf("%d ", (int)*each);
}

static void *end_later(void *id)
{
    usleep(200000);
    return CALL(NVTX_CORE, NVTX_END, id);
}

static void started(void)
{
    void *first = CALL(NVTX_CORE, NVTX_START_TEXT, "overlapping");
    void *second = CALL(NVTX_CORE, NVTX_START_WIDE, L"overlapping");
    CALL(NVTX_CORE, NVTX_END, first);
    void *third = CALL(NVTX_DOMAINS, NVTX_DOMAIN_START_EVENT, NULL, event_for("handed on"));
    CALL(NVTX_CORE, NVTX_END, first);
    CALL(NVTX_CORE, NVTX_END, NULL);
    if (fork() == 0) {
        CALL(NVTX_CORE, NVTX_END, second);
        CALL(NVTX_CORE, NVTX_END, CALL(NVTX_CORE, NVTX_START_TEXT, "child's"));
        _exit(0);
    }
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, end_later, third);
    pthread_join(thread, NULL);
    CALL(NVTX_DOMAINS, NVTX_DOMAIN_END, NULL, second);
}

int main(int count, char **words)
{
    void *tool = dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_LAZY);
    ((int (*)(const void *(*)(uint32_t)))dlsym(tool, "InitializeInjectionNvtx2"))(table_of);
    const char *way = words[count - 1];
    (strcmp(way, "pushed") == 0 ? pushed : strcmp(way, "domains") == 0 ? domains : started)();
}
