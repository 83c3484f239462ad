// Any bytes, as the records of one process. Whatever the collector makes of them must read back whole.
#include "channel/writer.h"
#include "core/alloc.h"
#include "profile/read.h"
#include "record/collect/collector.h"
#include "record/collect/ingest.h"
#include "record/collect/job.h"
#include "record/collect/model/job.h"
#include "record/collect/tasks/processes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IMAGE = 1, CHANNEL_BYTES = (CHANNEL_HEADER_BLOCKS + 8) * CHANNEL_BLOCK_BYTES };

// Each is a type, a size in words and a body. The last byte of the input may then spoil the block's framing.
static void write_records(const struct channel *channel, struct cursor in, uint64_t now_ns)
{
    struct channel_writer writer = {0};
    // As if from another namespace, so that no real process is looked into.
    struct start_record *start = channel_reserve(channel, &writer, IMAGE, RECORD_START, sizeof *start);
    start->pid = start->is_foreign = 1;
    channel_commit(&writer, &start->record, 1, now_ns);
    while (cursor_remaining(&in) > 4) {
        uint64_t type = cursor_uint(&in, 1) % (RECORD_TYPES + 1), tid = cursor_uint(&in, 1) % 4;
        size_t size = cursor_uint(&in, 1);
        size = MIN(size * (size % 2 ? 1 : 4), cursor_remaining(&in));
        struct record *record = channel_reserve(channel, &writer, IMAGE, type, sizeof *record + size);
        if (!record)
            return;
        memcpy(record + 1, cursor_take(&in, size), size);
        channel_commit(&writer, record, (uint32_t)tid, now_ns);
    }
    uint64_t place = cursor_uint(&in, 2), byte = cursor_uint(&in, 1);
    if (!in.failed)
        ((uint8_t *)
             channel->blocks)[place < 8 ? place : MAX(place % CHANNEL_BLOCK_BYTES, 8 + sizeof *start)] = byte;
}

static void check_and_remove(const char *folder)
{
    AUTO(profile_free) struct profile *profile = NULL;
    if (profile_read(folder, &profile) || profile->problems.count || profile_count(profile, ROW_END) != 1)
        abort();
    AUTO(text_free) char *file = text_format("%s/rank-0.prof", folder);
    unlink(file);
    rmdir(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(alloc_free) void *memory = alloc_zeroed(1, CHANNEL_BYTES);
    AUTO(channel_close)
    struct channel_reader channel = {channel_over(memory, CHANNEL_BYTES), {4 * NS_PER_MS, 4 * NS_PER_MS}};
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    write_records(&channel.channel, cursor_over(data, size), now_ns);

    AUTO(collector_free)
    struct collector *collector = collector_new(ingest_sampling(&channel.settings), &(struct buffer){0});
    char command[] = "fuzz";
    struct job_request request = {.pid = (uint32_t)getpid(),
                                  .supervisor_pid = (uint32_t)getpid(),
                                  .start_ns = now_ns - NS_PER_S,
                                  .output = "fuzz.sonde",
                                  .command = {command, sizeof command}};
    struct job *job = collector_add_job(collector, &request, (struct job_source){0}, -1);
    ingest_open(job, &channel);
    job_drain(job, now_ns);
    job_record(job, now_ns);
    job_finish(job, now_ns);
    processes_sweep(collector, now_ns);
    job_advance(job);
    AUTO(text_free) char *folder = text_copy(job->recording.saver.folder);
    job_free(job);
    check_and_remove(folder);
    return 0;
}
