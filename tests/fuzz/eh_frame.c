// Any bytes, as the unwind tables, the code and the stack of a process, which is then walked.
#include "unwind/loaded.h"
#include "unwind/walk.h"

#include <stdlib.h>
#include <string.h>

enum { BASE = 0x10000 };

// An index with one entry, for the FDE at offset 64, so that mutations go to the entries themselves.
static const uint8_t index_bytes[] = {1, 0x1b, 3, 0x3b, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 64, 0, 0, 0};

// A CIE at 24 as compilers write it, then the start of an FDE that covers all the memory.
static const uint8_t entry_bytes[] = {36,   0,  0, 0,    0,    0,    0,    0,    1, 'z',        'R', 0, 1,
                                      0x78, 16, 1, 0x1b, 0x0c, 7,    8,    0x90, 1, [40] = 100, 0,   0, 0,
                                      44,   0,  0, 0,    0xb8, 0xff, 0xff, 0xff, 0, 0x10,       0,   0, 0};

static uint8_t image[1024];

static size_t fetch(long context, uint64_t address, void *bytes, size_t size)
{
    (void)context;
    if (address - BASE >= sizeof image)
        return 0;
    size = MIN(size, sizeof image - (address - BASE));
    memcpy(bytes, image + (address - BASE), size);
    return size;
}

static bool find_tables(void *context, uint64_t pc, struct unwind_tables *tables)
{
    (void)context;
    *tables = (struct unwind_tables){.index = BASE};
    return pc - BASE < 2 * sizeof image;
}

// The input is laid over a sound image, whose stack is full of return addresses.
static void make_image(const uint8_t *data, size_t size)
{
    for (uint64_t at = 0; at < sizeof image; at += sizeof at)
        memcpy(image + at, &(uint64_t){at < 256 ? 0 : BASE + at}, sizeof at);
    memcpy(image, index_bytes, sizeof index_bytes);
    memcpy(image + 24, entry_bytes, sizeof entry_bytes);
    size_t start = size && data[0] % 2 ? 24 + sizeof entry_bytes : 0;
    for (size_t i = 1; i < size && start + i <= sizeof image; i++)
        image[start + i - 1] ^= data[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct rule_cache cache;
    static struct trace trace;
    make_image(data, size);
    memset(&cache, 0, sizeof cache);
    struct memory memory;
    memory_open(&memory, (struct memory_source){fetch}, 0, 0);
    struct loaded_module module;
    loaded_module_from(&memory, BASE + 256, 4, BASE, &module);

    struct registers registers = {0};
    register_set(&registers, REGISTER_PC, BASE + 200);
    register_set(&registers, REGISTER_SP, BASE + 512);
    if (size && data[0] & 2)
        register_set(&registers, REGISTER_FP, BASE + 640);
    walk_stack(&(struct walker){&cache, find_tables}, &memory, &registers, &trace);
    if (!trace.count || trace.count > TRACE_MAX_FRAMES || trace.frames[0] != BASE + 200)
        abort();
    return 0;
}
