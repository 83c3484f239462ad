#include "record/collect/listener.h"

#include "core/alloc.h"
#include "core/file.h"
#include "record/collect/collector.h"
#include "record/collect/ingest.h"
#include "record/collect/model/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REQUEST_TIMEOUT_MS = 5000, NO_DESCRIPTORS_PAUSE_US = 50000 };

struct client {
    int socket;
    struct channel_reader channel;
};

struct listener {
    struct collector *collector;
    struct channel_settings settings;
    int listening_socket; // -1 once it is shut
    int arrivals[2];      // a pipe of pointers to clients, from the thread
    pthread_t thread;
    VEC(struct client) clients; // whose requests have yet to come
};

// A rank that gets no channel is still recorded, and its supervisor says why it has no samples.
static void greet(const struct listener *listener, int socket, uint32_t others)
{
    struct client client = {peer_is_same_user(socket) ? fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1};
    if (client.socket < 0)
        return;
    AUTO(error_free)
    struct error *err = channel_create(&listener->settings, others, &client.channel);
    AUTO(text_free) char *address = err ? text_copy("") : channel_address_text(&client.channel);
    // The collector must know of a rank before that starts its job, and may close its socket from then on.
    struct client *sent = memcpy(alloc_zeroed(1, sizeof client), &client, sizeof client);
    if (file_write_all(listener->arrivals[1], &sent, sizeof(void *)) >= 0)
        message_send(socket, MESSAGE_CHANNEL, address, strlen(address));
}

static void *accept_clients(void *argument)
{
    const struct listener *listener = argument;
    for (uint32_t count = 0;;) {
        AUTO(fd_close) int socket = accept4(listener->listening_socket, NULL, NULL, SOCK_CLOEXEC);
        if (socket >= 0)
            greet(listener, socket, count++);
        else if (errno == EINVAL)
            return NULL;
        else
            usleep(NO_DESCRIPTORS_PAUSE_US);
    }
}

static bool is_readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) > 0;
}

static void take_arrivals(struct listener *listener)
{
    struct client *client;
    while (is_readable(listener->arrivals[0], 0) &&
           read(listener->arrivals[0], &client, sizeof(void *)) == sizeof(void *)) {
        VEC_PUSH(&listener->clients, *client);
        free(client);
    }
}

struct listener *listener_open(struct collector *collector, const struct channel_settings *settings,
                               int listening_socket)
{
    struct listener *listener = alloc_zeroed(1, sizeof *listener);
    *listener = (struct listener){
        .collector = collector, .settings = *settings, .listening_socket = listening_socket};
    if (pipe2(listener->arrivals, O_CLOEXEC) < 0 ||
        pthread_create(&listener->thread, NULL, accept_clients, listener) != 0) {
        free(listener);
        return NULL;
    }
    is_readable(listener->arrivals[0], REQUEST_TIMEOUT_MS);
    return listener;
}

// Its supervisor may have gone without a word, as when the command was not found.
static void admit(struct listener *listener, size_t index)
{
    struct client client = listener->clients.items[index];
    listener->clients.items[index] = listener->clients.items[--listener->clients.count];
    AUTO(buffer_free) struct buffer bytes = {0};
    struct job_request request;
    if (request_receive(client.socket, &request, &bytes)) {
        message_send(client.socket, MESSAGE_PID, &(pid_t){getpid()}, sizeof(pid_t));
        ingest_open(collector_add_job(listener->collector, &request, (struct job_source){0}, client.socket),
                    &client.channel);
    } else {
        close(client.socket);
        channel_close(&client.channel);
    }
}

void listener_admit(struct listener *listener)
{
    if (!listener)
        return;
    take_arrivals(listener);
    for (size_t i = listener->clients.count; i-- > 0;)
        if (is_readable(listener->clients.items[i].socket, 0))
            admit(listener, i);
}

static bool await_clients(struct listener *listener)
{
    for (listener_admit(listener); listener->clients.count && !listener->collector->jobs.count;
         listener_admit(listener))
        is_readable(listener->clients.items[0].socket, 1);
    return listener->collector->jobs.count > 0;
}

bool listener_await_job(struct listener **pointer)
{
    struct listener *listener = *pointer;
    if (!listener)
        return false;
    if (await_clients(listener))
        return true;
    if (listener->listening_socket >= 0) {
        shutdown(listener->listening_socket, SHUT_RDWR);
        pthread_join(listener->thread, NULL);
        fd_close(&listener->listening_socket);
    }
    if (await_clients(listener))
        return true;
    close(listener->arrivals[0]);
    close(listener->arrivals[1]);
    vec_free(&listener->clients);
    alloc_free(pointer);
    return false;
}
