// What passes between a rank's supervisor, which started the job and waits for it, and the collector.
#pragma once

#include "core/buffer.h"

#include <stdbool.h>
#include <stdint.h>

// What the supervisor asks the collector to record.
struct job_request {
    uint32_t id; // the one in the job's CHANNEL_VARIABLE
    uint32_t pid, supervisor_pid;
    uint32_t rank, size;
    bool saves_source;
    uint64_t launch_id;
    uint64_t start_ns, start_epoch_us;
    const char *output;        // or null
    const char *directory;     // or null
    const char *why_unsampled; // or null
    struct buffer command;     // each argument, followed by a NUL
    struct buffer own_directories;
};

// What a process and the children that it has waited for have used.
enum consumption_kind {
    USED_CPU_US,
    USED_SYSTEM_US,
    USED_MINOR_FAULTS,
    USED_MAJOR_FAULTS,
    USED_READ_BYTES,
    USED_WRITTEN_BYTES,
    USED_DISK_READ_BYTES,
    USED_DISK_WRITTEN_BYTES,
    USED_SWITCHES,
    USAGE_KINDS
};

struct consumption {
    uint64_t of[USAGE_KINDS];
};

// Fills in the four counts of bytes from the text of /proc/PID/io.
void consumption_parse_io(const char *text, struct consumption *usage);

// How the job ended, as only its parent can know.
struct outcome {
    uint64_t end_ns;
    struct consumption usage;
    uint64_t peak_kib, involuntary_switches;
    int64_t wait_status;
};

enum message_type {
    MESSAGE_OUTCOME, // to the collector: struct outcome
    MESSAGE_FOLDER,  // to the supervisor: where the profile now is
    MESSAGE_BYTES,   // to the supervisor: the profile itself, which no folder would take
    MESSAGE_DONE,    // to the supervisor: the profile is whole
};

// Both block, and are false if the other side is gone.
bool message_send(int socket, enum message_type type, const void *bytes, size_t size);
bool message_receive(int socket, enum message_type *type, struct buffer *bytes);
