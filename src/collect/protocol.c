#include "collect/protocol.h"

#include "collect/procfs.h"
#include "profile/format.h"

#include <errno.h>
#include <sys/socket.h>

struct message_header {
    uint32_t type, size;
};

void consumption_parse_io(const char *text, struct consumption *usage)
{
    usage->of[USED_READ_BYTES] = proc_labelled(text, "rchar:", 0);
    usage->of[USED_WRITTEN_BYTES] = proc_labelled(text, "wchar:", 0);
    usage->of[USED_DISK_READ_BYTES] = proc_labelled(text, "read_bytes:", 0);
    usage->of[USED_DISK_WRITTEN_BYTES] = proc_labelled(text, "write_bytes:", 0);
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

bool message_receive(int socket, enum message_type *type, struct buffer *bytes)
{
    struct message_header header;
    if (!transfer(socket, (char *)&header, sizeof header, false) || header.size > FORMAT_MAX_FILE_BYTES)
        return false;
    *type = header.type;
    buffer_truncate(bytes, 0);
    return transfer(socket, buffer_extend(bytes, header.size), header.size, false);
}
