#include "collect/door.h"

#include "collect/collector.h"
#include "core/alloc.h"
#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REQUEST_TIMEOUT_MS = 5000, NO_DESCRIPTORS_PAUSE_US = 50000 };

struct guest {
    int socket;
    uint32_t id;
};

struct door {
    struct collector *collector;
    int listener;    // -1 once it is shut
    int arrivals[2]; // a pipe of guests, from the thread
    pthread_t thread;
    VEC(struct guest) guests; // whose requests have yet to come
};

static void *greet(void *argument)
{
    const struct door *door = argument;
    for (uint32_t id = 1;; id++) {
        int socket = accept4(door->listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0 && errno == EINVAL)
            return NULL;
        if (socket < 0) {
            usleep(NO_DESCRIPTORS_PAUSE_US);
            continue;
        }
        // The collector must know of a job before that can speak, and may close the socket once it does.
        AUTO(fd_close) int ours = socket;
        struct guest guest = {peer_is_same_user(socket) ? fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1, id};
        if (guest.socket < 0 || file_write_all(door->arrivals[1], &guest, sizeof guest) < 0)
            continue;
        AUTO(text_free) char *address = channel_address_text(door->collector->channel, id);
        message_send(socket, MESSAGE_CHANNEL, address, strlen(address));
    }
}

static bool is_readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) > 0;
}

static void take_arrivals(struct door *door)
{
    struct guest guest;
    while (is_readable(door->arrivals[0], 0) && read(door->arrivals[0], &guest, sizeof guest) == sizeof guest)
        VEC_PUSH(&door->guests, guest);
}

struct door *door_open(struct collector *collector, int listener)
{
    struct door *door = alloc_zeroed(1, sizeof *door);
    *door = (struct door){.collector = collector, .listener = listener};
    if (pipe2(door->arrivals, O_CLOEXEC) < 0 || pthread_create(&door->thread, NULL, greet, door) != 0) {
        free(door);
        return NULL;
    }
    is_readable(door->arrivals[0], REQUEST_TIMEOUT_MS);
    return door;
}

// Null if its supervisor went without a word, as when the command was not found.
static struct job *admit(struct door *door, size_t index)
{
    struct guest guest = door->guests.items[index];
    door->guests.items[index] = door->guests.items[--door->guests.count];
    AUTO(buffer_free) struct buffer bytes = {0};
    struct job_request request;
    if (!request_receive(guest.socket, &request, &bytes)) {
        close(guest.socket);
        return NULL;
    }
    request.id = guest.id;
    collector_add_job(door->collector, &request, guest.socket);
    return door->collector->jobs.items[door->collector->jobs.count - 1];
}

void door_admit(struct door *door)
{
    if (!door)
        return;
    take_arrivals(door);
    for (size_t i = door->guests.count; i-- > 0;)
        if (is_readable(door->guests.items[i].socket, 0))
            admit(door, i);
}

struct job *door_admit_job(struct door *door, uint32_t id)
{
    if (!door)
        return NULL;
    take_arrivals(door);
    for (size_t i = 0; i < door->guests.count; i++)
        if (door->guests.items[i].id == id && is_readable(door->guests.items[i].socket, REQUEST_TIMEOUT_MS))
            return admit(door, i);
    return NULL;
}

static bool await_guests(struct door *door)
{
    for (door_admit(door); door->guests.count && !door->collector->jobs.count; door_admit(door))
        is_readable(door->guests.items[0].socket, 1);
    return door->collector->jobs.count > 0;
}

bool door_await_job(struct door **pointer)
{
    struct door *door = *pointer;
    if (!door)
        return false;
    if (await_guests(door))
        return true;
    if (door->listener >= 0) {
        shutdown(door->listener, SHUT_RDWR);
        pthread_join(door->thread, NULL);
        fd_close(&door->listener);
    }
    if (await_guests(door))
        return true;
    close(door->arrivals[0]);
    close(door->arrivals[1]);
    vec_free(&door->guests);
    alloc_free(pointer);
    return false;
}
