// What passes between a rank's supervisor, which started the job and waits for it, and the collector.
#pragma once

#include "core/buffer.h"
#include "profile/folder/claim.h"

#include <stdbool.h>
#include <stdint.h>

// What the supervisor asks the collector to record. To pass to a shared collector, each text and buffer in it
// needs a line in protocol.c.
struct job_request {
    uint32_t pid, supervisor_pid;
    uint32_t rank, size;
    bool saves_source;
    bool is_attached;   // the supervisor is not its parent, and its outcome only says when to stop
    uint64_t launch_id; // as for store_open
    struct arrival arrival;
    uint64_t start_ns, start_epoch_us;
    const char *launcher;      // null for a plain run
    const char *launch_name;   // the same; for the folder, if there is no `output`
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
    USED_CANCELLED_BYTES, // of those, deleted before they reached the disk
    USED_SWITCHES,
    USED_PREEMPTIONS, // of those; known only from exit records
    USED_IO_CALLS,
    USAGE_KINDS
};

struct consumption {
    uint64_t of[USAGE_KINDS];
};

void consumption_add(struct consumption *sum, const struct consumption *more);

// Raises each count to at least the other's.
void consumption_raise(struct consumption *usage, const struct consumption *least);

// Fills in the counts of bytes and of calls from the text of /proc/PID/io.
void consumption_parse_io(const char *text, struct consumption *usage);

// How the job ended, as only its parent can know.
struct outcome {
    uint64_t own_cpu_ns; // of the first process, without its children; or 0
    uint64_t end_ns;
    struct consumption usage;
    uint64_t peak_kib, involuntary_switches;
    int64_t wait_status;
};

enum message_type {
    MESSAGE_OUTCOME, // to the collector: struct outcome
    MESSAGE_FOLDER,  // to the supervisor: where the profile now is; empty if nowhere
    MESSAGE_BYTES,   // to the supervisor: the rank's file itself, if it is small or no folder would take it
    MESSAGE_DONE,    // to the supervisor: the profile is whole; a bool, for whether the collector stays on
    MESSAGE_CHANNEL, // to a supervisor that joins: its job's CHANNEL_VARIABLE; empty if none can be made
    MESSAGE_REQUEST, // to the collector, from that supervisor
    MESSAGE_SUMMARY, // to the supervisor: it is the one to print the summary
    MESSAGE_LAUNCH,  // to the collector: the folder of a launch that the job started
    MESSAGE_COUNTS,  // to the collector: see collect/counts/run_counts.h
    MESSAGE_WAITING, // to the supervisor: the collector is alive, and waits for a worker
    MESSAGE_RESUMED, // to the collector: the job was stopped, and has gone on
    MESSAGE_PID,     // to a supervisor that has joined: the collector's pid_t
};

// Both block, and are false if the other side is gone.
bool message_send(int socket, enum message_type type, const void *bytes, size_t size);
bool message_receive(int socket, enum message_type *type, struct buffer *bytes);

// For a message with no bytes, which is dropped if the other side has stopped reading.
void message_offer(int socket, enum message_type type);

// As message_send and message_receive, for a request. The one that is received points into `bytes`.
bool request_send(int socket, const struct job_request *request);
bool request_receive(int socket, struct job_request *request, struct buffer *bytes);

// Whether the other end of a local socket runs as the user that we do.
bool peer_is_same_user(int socket);
