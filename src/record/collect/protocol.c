#include "record/collect/protocol.h"

#include "base/cursor.h"
#include "profile/format.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct message_header {
    uint32_t type, size;
};

void consumption_add(struct consumption *sum, const struct consumption *more)
{
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        sum->of[kind] += more->of[kind];
}

void consumption_raise(struct consumption *usage, const struct consumption *least)
{
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        usage->of[kind] = MAX(usage->of[kind], least->of[kind]);
}

void consumption_parse_io(const char *text, struct consumption *usage)
{
    usage->of[USED_READ_BYTES] = proc_labelled(text, "rchar:", 0);
    usage->of[USED_WRITTEN_BYTES] = proc_labelled(text, "wchar:", 0);
    usage->of[USED_DISK_READ_BYTES] = proc_labelled(text, "read_bytes:", 0);
    usage->of[USED_DISK_WRITTEN_BYTES] = proc_labelled(text, "write_bytes:", 0);
    usage->of[USED_CANCELLED_BYTES] = proc_labelled(text, "cancelled_write_bytes:", 0);
    usage->of[USED_IO_CALLS] = proc_labelled(text, "syscr:", 0) + proc_labelled(text, "syscw:", 0);
}

static bool transfer(int socket, char *bytes, size_t size, bool sends)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = sends ? send(socket, bytes + done, size - done, MSG_NOSIGNAL)
                              : recv(socket, bytes + done, size - done, 0);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return false;
        done += (size_t)MAX(moved, 0);
    }
    return true;
}

bool message_send(int socket, enum message_type type, const void *bytes, size_t size)
{
    AUTO(buffer_free) struct buffer message = {0};
    buffer_append(&message, &(struct message_header){type, (uint32_t)size}, sizeof(struct message_header));
    buffer_append(&message, bytes, size);
    return transfer(socket, message.bytes, message.size, true);
}

void message_offer(int socket, enum message_type type)
{
    send(socket, &(struct message_header){type}, sizeof(struct message_header), MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool message_receive(int socket, enum message_type *type, struct buffer *bytes)
{
    struct message_header header;
    if (!transfer(socket, (char *)&header, sizeof header, false) || header.size > FORMAT_MAX_FILE_BYTES)
        return false;
    *type = header.type;
    buffer_truncate(bytes, 0);
    return transfer(socket, buffer_extend(bytes, header.size), header.size, false);
}

#define MEMBER(name) offsetof(struct job_request, name)
static const size_t request_texts[] = {MEMBER(launcher), MEMBER(launch_name), MEMBER(output),
                                       MEMBER(directory), MEMBER(why_unsampled)};
static const size_t request_buffers[] = {MEMBER(command), MEMBER(own_directories)};

static void append_sized(struct buffer *out, const char *bytes, size_t size)
{
    buffer_uleb(out, size);
    buffer_append(out, bytes, size);
    buffer_append(out, "", 1);
}

static struct buffer take_sized(struct cursor *in)
{
    size_t size = cursor_uleb(in);
    const char *bytes = cursor_take(in, size);
    in->failed |= cursor_uint(in, 1) != 0;
    return (struct buffer){size ? (char *)bytes : NULL, size};
}

// Both sides are the same executable, so the numbers go as they lie.
bool request_send(int socket, const struct job_request *request)
{
    AUTO(buffer_free) struct buffer out = {0};
    buffer_append(&out, request, sizeof *request);
    for (size_t i = 0; i < COUNT_OF(request_texts); i++) {
        const char *text = *(const char *const *)((const char *)request + request_texts[i]);
        append_sized(&out, text, text ? strlen(text) : 0);
    }
    for (size_t i = 0; i < COUNT_OF(request_buffers); i++) {
        const struct buffer *buffer = (const struct buffer *)((const char *)request + request_buffers[i]);
        append_sized(&out, buffer->bytes, buffer->size);
    }
    return message_send(socket, MESSAGE_REQUEST, out.bytes, out.size);
}

bool request_receive(int socket, struct job_request *request, struct buffer *bytes)
{
    enum message_type type;
    if (!message_receive(socket, &type, bytes) || type != MESSAGE_REQUEST || bytes->size < sizeof *request)
        return false;
    struct cursor in = cursor_over(bytes->bytes, bytes->size);
    memcpy(request, cursor_take(&in, sizeof *request), sizeof *request);
    for (size_t i = 0; i < COUNT_OF(request_texts); i++)
        *(const char **)((char *)request + request_texts[i]) = take_sized(&in).bytes;
    for (size_t i = 0; i < COUNT_OF(request_buffers); i++)
        *(struct buffer *)((char *)request + request_buffers[i]) = take_sized(&in);
    return !in.failed;
}

bool peer_is_same_user(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}
