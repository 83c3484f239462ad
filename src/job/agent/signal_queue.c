#include "job/agent/signal_queue.h"

#include "job/agent/agent.h"
#include "job/agent/memory_limits.h"
#include "job/agent/thread_states.h"

#include <fcntl.h>
#include <sys/resource.h>

// Reading /proc costs as much as a thread's start. It is spared where the limit is high, and the process
// small.
enum { HIGH_LIMIT = 8192, SHARES_OF_HIGH_LIMIT = 16 };

// From the line "SigQ:\tUSED/LIMIT" of proc_pid_status(5). 0 if it cannot be read.
static uint64_t places_used(void)
{
    long fd = SYSCALL(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    static const char label[] = "\nSigQ:\t";
    char text[512] = "";
    uint64_t used = 0;
    size_t matched = 0;
    bool is_done = false;
    for (long size; !is_done && (size = SYSCALL(read, fd, text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + size && !is_done; at++) {
            if (label[matched])
                matched = *at == label[matched] ? matched + 1 : *at == label[0];
            else if (*at == '/')
                is_done = true;
            else
                used = 10 * used + (uint64_t)(*at - '0');
        }
    }
    SYSCALL(close, fd);
    return used;
}

bool signal_queue_has_room(void)
{
    uint64_t limit = limits_soft(RLIMIT_SIGPENDING), own = thread_states_count();
    if (limit >= HIGH_LIMIT && own < limit / SHARES_OF_HIGH_LIMIT)
        return true;
    return (places_used() ?: own - 1) < limit / 2;
}
