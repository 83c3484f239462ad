// build: cc -O1 -g {src} -o loops libcuda.so.1 -ldl
// Jobs for the stand-in GPU that are like training. The argument names one.
#include "base/clock.h"
#include "hardware/nvidia/nvtx.h"
#include "stand_in.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#define STEP static __attribute__((noinline)) void
#define GIB (1ULL << 30)

STEP think(uint64_t time_ns)
{
    uint64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + time_ns;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        for (volatile int i = 0; i < 1000; i = i + 1)
            continue;
}

// Far more launches than are traced, with seeded times.
STEP fast(void)
{
    uint64_t uneven_ns = 0;
    for (unsigned step = 0, seed = 1; step < 4000; step++) {
        is_gate_closed = plays("gate");
        for (int i = 0; i < 30; i++) {
            uint64_t time_ns = 2000 + rand_r(&seed) % 4000;
            launch("even", 8, 0, 3000);      // even
            launch("uneven", 8, 0, time_ns); // uneven
            uneven_ns += time_ns;
        }
        if (step % 1000 == 999 && !plays("gate"))
            launch("even", 8, 0, (step / 1000 + 6) * 10 * NS_PER_MS); // rare
        is_gate_closed = false;
        copy_to_device(64, true, 1000);
        synchronize();
    }
    printf("%lu\n", uneven_ns);
}

// Each step is five windows long. If it plays "wild", half of the time goes to a kernel that is hard to
// foresee.
STEP deep(void)
{
    static const char *const parts[] = {"embed", "forward", "loss", "backward", "optimise"};
    uint64_t wild_ns = 0;
    for (unsigned step = 0, seed = 1; step < 80; step++) {
        for (int i = 0; i < 5000; i++)
            launch(parts[i / 1000], 8, 0, 4000);
        uint64_t time_ns = plays("wild") ? rand_r(&seed) % (40 * NS_PER_MS) : 0;
        launch("solve", 8, 0, time_ns); // solve
        wild_ns += time_ns;
        synchronize();
    }
    printf("%lu\n", wild_ns);
}

// As when a model generates text: a kernel's grid grows with each token.
STEP generate(void)
{
    for (uint32_t length = 16; length < 256; length++)
        for (int i = 0; i < 2000; i++) {
            launch("append", 2 * length, 0, length < 64 ? 4000 : 20 * length);
            if (i % 500 == 0)
                synchronize();
        }
}

// A kernel keeps its grid, but gets slower: all at once, or if it plays "drift", little by little.
STEP change(void)
{
    uint64_t sum_ns = 0;
    for (uint64_t step = 0; step < 1000; step++) {
        uint64_t time_ns = plays("drift") ? 20000 + 20 * step : step < 500 ? 5000 : 50000;
        for (int i = 0; i < 100; i++)
            launch("relax", 8, 0, time_ns);
        sum_ns += 100 * time_ns;
        synchronize();
    }
    printf("%lu\n", sum_ns);
}

// CUPTI comes back for each long kernel, and then sees the same calls as last time.
STEP again(void)
{
    for (int round = 0; round < 8; round++) {
        for (int i = 0; i < 20000; i++) {
            launch("short", 8, 0, 3000);
            if (i % 50 == 49)
                synchronize();
        }
        launch("long", 8, 0, 60 * NS_PER_MS);
        synchronize();
    }
}

// Fast launches, with a collective after every few or after many.
STEP shard(void)
{
    for (int i = 1; i <= 60000; i++) {
        launch("layer", 8, 0, 1000);
        if (i % (plays("seldom") ? 600 : 10) == 0) {
            launch("ncclDevKernel_AllGather_RING", 1, 0, i % 7 ? 1000 : 8000);
            synchronize();
        }
    }
}

// It copies in a private way only once its launches are sampled.
STEP late(void)
{
    for (int i = 0; i < 60000; i++) {
        launch("early", 8, 0, 1000);
        synchronize();
    }
    setenv("STAND_IN_PLAYS", "private", true);
    launch("late", 8, 0, 1000);
    for (int i = 0; i < 10; i++)
        copy_to_device(64, true, 1000);
    synchronize();
}

STEP leak(void)
{
    release(allocate(GIB));   // passing
    allocate(2 * GIB);        // weights
    while (allocate(GIB / 4)) // leak
        usleep(30000);
    exit(1);
}

STEP peak(void)
{
    allocate(GIB);              // kept
    release(allocate(8 * GIB)); // brief
    allocate(2 * GIB);
    migrate(1 << 20);
    usleep(200000);
}

STEP mapped(void)
{
    uint64_t own = create(2 * GIB, true);
    map(16 * GIB, 2 * GIB, own); // own
    map(32 * GIB, 2 * GIB, own);
    map(48 * GIB, GIB, create(GIB, false));
    map(64 * GIB, GIB, 777);
    allocate(3 * GIB);
    reset();
    allocate(4 * GIB); // afresh
}

// It works just when the stand-in for NVML says so.
STEP burst(void)
{
    usleep(300000);
    while (clock_ns(CLOCK_MONOTONIC) / NS_PER_MS % 1000 / 20 != 340 / 20)
        usleep(1000);
    launch("stencil", 8, 0, (930 - clock_ns(CLOCK_MONOTONIC) / NS_PER_MS % 1000) * NS_PER_MS);
    synchronize();
    usleep(300000);
}

// A wait is known by the name of the runtime's function.
STEP cudaDeviceSynchronize(void)
{
    synchronize();
}

// A collective runs beside a kernel, and then as long again by itself.
STEP overlap(void)
{
    for (int i = 0; i < 5; i++) {
        launch("ncclDevKernel_AllReduce_Sum_f32_RING", 1, 1, 200 * NS_PER_MS);
        launch("backward", 8, 0, 100 * NS_PER_MS);
        cudaDeviceSynchronize();
    }
}

STEP multiply(void)
{
    for (int i = 0; i < (plays("long") ? 26 : 8); i++) {
        launch(getenv("KERNEL"), 8, 0, 100 * NS_PER_MS); // product
        synchronize();
    }
}

static nvtx_function *functions[NVTX_DOMAINS + 1][16], **slots[NVTX_DOMAINS + 1][16], *payload_slots[8];

static int functions_of(int module, nvtx_function ****table, unsigned *last)
{
    for (*last = 0; *last < 15; ++*last)
        slots[module][*last] = &functions[module][*last];
    *table = slots[module];
    return 1;
}

static const void *table_of(uint32_t id)
{
    static const struct nvtx_callbacks callbacks = {sizeof callbacks, functions_of};
    return id ? &callbacks : NULL;
}

#define CALL(function, ...) ((void *(*)())(function))(__VA_ARGS__)

// Calls NVTX as NCCL does. Rank 1 is late for each collective.
STEP reduce(void)
{
    void *tool = dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_LAZY);
    CALL(dlsym(tool, "InitializeInjectionNvtx2"), table_of);
    CALL(dlsym(tool, "InitializeInjectionNvtxExtension"),
         &(struct nvtx_extension){.module = NVTX_PAYLOADS,
                                  NVTX_LAST_PAYLOAD_VERSION,
                                  1,
                                  &(struct nvtx_segment){0, 8, payload_slots}});
    void *domain = CALL(functions[NVTX_DOMAINS][NVTX_DOMAIN_CREATE_TEXT], "NCCL");
    const struct nvtx_schema_entry entries[] = {{.name = "NCCL communicator ID"},
                                                {.name = "Message size [bytes]"}};
    CALL(payload_slots[NVTX_REGISTER_SCHEMA], domain, &(struct nvtx_schema){.entries = entries, 2});
    struct nvtx_event event = {3,
                               sizeof event,
                               .payload_type = NVTX_HAS_SCHEMA,
                               1,
                               &(struct nvtx_payload){0, 16, (uint64_t[]){77, 4096}},
                               NVTX_TEXT,
                               "ncclCommInitRank"};
    CALL(functions[NVTX_DOMAINS][NVTX_DOMAIN_PUSH_EVENT], domain, &event);
    CALL(payload_slots[NVTX_POP_PAYLOAD], domain, NULL, 0);
    event.message = "ncclAllReduce";
    bool is_late = strcmp(getenv("PMIX_RANK"), "1") == 0;
    for (int i = 0; i < 10; i++) {
        think(is_late * 80 * NS_PER_MS);
        CALL(functions[NVTX_DOMAINS][NVTX_DOMAIN_PUSH_EVENT], domain, &event); // reduce
        launch("ncclDevKernel_AllReduce_Sum_f32_RING", 1, 0, is_late ? 0 : 80 * NS_PER_MS);
        CALL(functions[NVTX_DOMAINS][NVTX_DOMAIN_POP], domain);
        cudaDeviceSynchronize();
    }
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {{"fast", fast},     {"deep", deep},        {"generate", generate}, {"change", change},
                {"again", again},   {"shard", shard},      {"late", late},         {"leak", leak},
                {"peak", peak},     {"mapped", mapped},    {"burst", burst},       {"overlap", overlap},
                {"reduce", reduce}, {"multiply", multiply}};
    cuInit(0);
    use_device(0);
    for (size_t i = 0; i < sizeof jobs / sizeof jobs[0]; i++)
        if (strcmp(words[count - 1], jobs[i].name) == 0)
            jobs[i].run();
}
