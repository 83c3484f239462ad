#include "job/agent/sampled_event.h"

#include "job/agent/agent.h"
#include "job/agent/trigger.h"

#include <elf.h>
#include <linux/perf_event.h>

// One of control and one of records. It is mapped read-only, so the kernel writes on round it regardless.
enum { RING_PAGES = 2 };

void sampled_event_start(struct event_ring rings[SAMPLED_MAX_CONFIGS], uint32_t tid)
{
    const struct sampled_event *event = &agent.settings.sampled;
    for (size_t i = 0; i < MIN(event->config_count, SAMPLED_MAX_CONFIGS); i++) {
        // A software event with a fixed period that is asked for its period overflows every time.
        struct perf_event_attr attributes = {.size = PERF_ATTR_SIZE_VER1,
                                             .type = (uint32_t)event->type,
                                             .config = event->configs[i],
                                             .config1 = event->more_config[0],
                                             .config2 = event->more_config[1],
                                             .sample_period = event->period ? event->period : event->rate_hz,
                                             .sample_type = event->period ? 0 : PERF_SAMPLE_PERIOD,
                                             .freq = !event->period,
                                             .exclude_kernel = 1,
                                             .exclude_hv = 1};
        long page = trigger_open_event(&attributes, tid, RING_PAGES);
        if (syscall_failed(page))
            channel_note(&agent.channel, NOTE_NO_SAMPLED_EVENT, (int)-page);
        else
            rings[i].page = (void *)page;
    }
}

void sampled_event_stop(struct event_ring rings[SAMPLED_MAX_CONFIGS])
{
    for (size_t i = 0; i < SAMPLED_MAX_CONFIGS; i++) {
        void *page = (void *)rings[i].page;
        rings[i].page = NULL;
        atomic_signal_fence(memory_order_seq_cst);
        if (page)
            trigger_close_event(page, RING_PAGES);
    }
}

static uint64_t take_from(struct event_ring *ring)
{
    uint64_t size = agent_auxiliary(AT_PAGESZ), end = ring->page->data_head, events = 0;
    const volatile char *records = (const volatile char *)ring->page + size;
    atomic_thread_fence(memory_order_acquire);
    for (uint64_t at = end - ring->read_bytes > size ? end : ring->read_bytes; at < end;) {
        const volatile struct perf_event_header *header = (const volatile void *)(records + at % size);
        if (header->type == PERF_RECORD_SAMPLE)
            events += agent.settings.sampled.period
                          ?: *(const volatile uint64_t *)(records + (at + sizeof *header) % size);
        at += MAX(header->size, sizeof *header);
    }
    ring->read_bytes = end;
    return events;
}

uint64_t sampled_event_take(struct event_ring rings[SAMPLED_MAX_CONFIGS])
{
    uint64_t events = 0;
    for (size_t i = 0; i < SAMPLED_MAX_CONFIGS; i++)
        events += rings[i].page ? take_from(&rings[i]) : 0;
    return events;
}
