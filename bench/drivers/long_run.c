// Usage: long_run HOURS   Feeds the collector a steady job on a simulated clock, and prints the profile's
// size and the collector's resident memory after the first hour and after the last.
//
// The job has two busy threads, which move between cores. Their stacks are 5,000 paths through this program's
// own code, which has names, lines and source, and a few of them take most of the time.
#include "base/hash.h"
#include "channel/writer.h"
#include "core/alloc.h"
#include "record/collect/collector.h"
#include "record/collect/ingest.h"
#include "record/collect/job.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/processes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { IMAGE = 1, THREADS = 2, PATHS = 5000, DEPTH = 12, TICK_NS = 4000000, POLL_NS = 100000000 };

struct feed {
    struct channel channel;
    struct channel_writer writer;
    struct loaded_module program;
    uint64_t paths[PATHS][DEPTH];
    uint64_t now_ns, seed;
};

static uint64_t draw(struct feed *feed)
{
    return hash_mix(1, hash_mix(0, ++feed->seed));
}

static void *reserve(struct feed *feed, enum record_type type, size_t size)
{
    char *record = channel_reserve(&feed->channel, &feed->writer, IMAGE, type, size);
    memset(record + sizeof(struct record), 0, size - sizeof(struct record));
    return record;
}

static void introduce(struct feed *feed)
{
    struct start_record *start = reserve(feed, RECORD_START, sizeof *start);
    start->pid = start->is_foreign = 1;
    channel_commit(&feed->writer, &start->record, 1, feed->now_ns);

    struct memory memory;
    memory_open(&memory, memory_of_thread(getpid()), 0, 0);
    loaded_module_at(&memory, getauxval(AT_PHDR) & ~0xfffUL, &feed->program);
    const char path[] = "/proc/self/exe";
    struct module_record *module = reserve(feed, RECORD_MODULE, sizeof *module + sizeof path);
    module->module = feed->program;
    memcpy(module->path, path, sizeof path);
    channel_commit(&feed->writer, &module->record, 1, feed->now_ns);

    // Each path shares its callers, down to some depth, with an earlier one.
    for (int i = 0; i < PATHS; i++) {
        memcpy(feed->paths[i], feed->paths[i ? draw(feed) % i : 0], sizeof feed->paths[i]);
        for (uint64_t own = i ? 1 + draw(feed) % 3 : DEPTH; own > 0; own--)
            feed->paths[i][own - 1] =
                feed->program.start + draw(feed) % (feed->program.end - feed->program.start);
    }
}

static void sample(struct feed *feed, uint32_t tid)
{
    struct sample_record *record = reserve(feed, RECORD_SAMPLE, sizeof *record + sizeof feed->paths[0]);
    record->weight_ns = TICK_NS + (draw(feed) % 3 - 1) * 100000;
    record->cpu_number = 1 + hash_mix(tid, feed->now_ns / (10 * NS_PER_S)) % 16;
    memcpy(record->frames, feed->paths[draw(feed) % PATHS >> draw(feed) % 10], sizeof feed->paths[0]);
    channel_commit(&feed->writer, &record->record, tid, feed->now_ns);
}

// What polls of /proc would have found.
static void add_readings(struct feed *feed, struct job *job)
{
    VEC_EACH (thread, &process_by_image(job, IMAGE)->threads) {
        (*thread)->running_ns += POLL_NS - draw(feed) % 100000;
        (*thread)->starved_ns += draw(feed) % 100000;
    }
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        job->resources.total.of[kind] += draw(feed) % 100000;
    struct reading *slice = &job->resources.slice;
    slice->memory_min_kib = slice->memory_max_kib = slice->machine_used_kib = 8000000 + draw(feed) % 100000;
}

static uint64_t resident_bytes(void)
{
    char text[4096];
    proc_read(NULL, 0, 0, "self/status", text, sizeof text);
    return 1024 * proc_labelled(text, "VmRSS:", 0);
}

int main(int argc, char **argv)
{
    static struct feed feed = {.now_ns = NS_PER_S};
    uint64_t hours = argc == 2 ? strtoull(argv[1], NULL, 10) : 0, first_hour_bytes = 0;
    struct channel_reader reader;
    if (!hours || channel_create(&(struct channel_settings){TICK_NS, TICK_NS}, 0, &reader))
        return EXIT_FAILURE;
    feed.channel = reader.channel;
    struct collector *collector = collector_new(ingest_sampling(&reader.settings), &(struct buffer){0});
    char command[] = "simulated";
    struct job_request request = {.pid = (uint32_t)getpid(),
                                  .supervisor_pid = (uint32_t)getpid(),
                                  .saves_source = true,
                                  .start_ns = feed.now_ns,
                                  .command = {command, sizeof command}};
    struct job *job = collector_add_job(collector, &request, (struct job_source){0}, -1);
    ingest_open(job, &reader);
    introduce(&feed);

    for (uint64_t hour = 1; hour <= hours; hour++) {
        for (uint64_t poll = 0; poll < 3600 * NS_PER_S / POLL_NS; poll++) {
            for (int tick = 0; tick < POLL_NS / TICK_NS; tick++, feed.now_ns += TICK_NS)
                for (uint32_t tid = 1; tid <= THREADS; tid++)
                    sample(&feed, tid);
            job_drain(job, feed.now_ns);
            add_readings(&feed, job);
            job_record(job, feed.now_ns);
            job_advance(job);
        }
        first_hour_bytes = hour == 1 ? resident_bytes() : first_hour_bytes;
    }
    job_finish(job, feed.now_ns);
    job_advance(job);
    printf("%zu %ju %ju\n", job->recording.saver.size, (uintmax_t)first_hour_bytes,
           (uintmax_t)resident_bytes());
}
