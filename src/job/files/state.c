#include "job/files/state.h"

#include "base/clock.h"
#include "base/syscall.h"
#include "base/words.h"
#include "job/files/files.h"
#include "job/files/places.h"
#include "job/files/streams.h"
#include "job/probe/lookup.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

struct files_state files;

// An image, so that the lock is free in the child of a fork. All that it guards is whole at every moment.
static _Atomic uint32_t holder;

void files_start(const struct probe_api *agent, uint64_t page_bytes, const char *program,
                 const atomic_bool *has_scripts)
{
    static const char never;
    const struct link_map *libc = streams_watch(page_bytes);
    // From glibc 2.32. A program that refers to it has the copy that counts.
    const char *name = "__libc_single_threaded";
    files.is_single_threaded =
        (libc ? lookup_in(_r_debug.r_map, name) ?: lookup_in(libc, name) : NULL) ?: &never;
    files.is_system_program = program && (text_after(program, "/usr/bin/") || text_after(program, "/bin/"));
    files.page_bytes = page_bytes;
    files.has_scripts = has_scripts;
    files.libc = libc;
    files.agent = agent;
    files.image = *agent->image;
}

void files_after_fork(void)
{
    if (files.image)
        files.image = *files.agent->image;
    // Next, daemon(3) and forkpty(3) redirect these inside the C library.
    descriptors_forget(STDIN_FILENO, STDERR_FILENO);
}

void files_stop(void)
{
    files.image = 0;
}

struct files_lock files_lock(void)
{
    enum { PAUSE_NS = 50 * NS_PER_US, ATTEMPTS = NS_PER_S / PAUSE_NS };
    struct files_lock lock = {0};
    uint32_t image = files.image;
    if (!image || !files_is_own_process())
        return lock;
    for (int i = 0; i < ATTEMPTS; i++) {
        SYSCALL(rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, &lock.mask, sizeof lock.mask);
        lock.is_held = atomic_exchange(&holder, image) != image;
        if (lock.is_held)
            break;
        SYSCALL(rt_sigprocmask, SIG_SETMASK, &lock.mask, NULL, sizeof lock.mask);
        SYSCALL(nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
    return lock;
}

void files_unlock(struct files_lock *lock)
{
    if (!lock->is_held)
        return;
    holder = 0;
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &lock->mask, NULL, sizeof lock->mask);
}

static void *map_memory(size_t bytes)
{
    long memory = SYSCALL(mmap, NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return syscall_failed(memory) ? NULL : (void *)memory;
}

// A child may be running on our memory: for some calls after this thread's vfork, or for good after a clone.
// The first calls may come before the child does, from a signal handler or from another wrapper of vfork.
enum { DOUBTS_PER_VFORK = 32 };
static __thread uint8_t vfork_doubts __attribute__((tls_model("initial-exec")));
static atomic_bool has_called_clone;

void *files_before_vfork(void)
{
    vfork_doubts = DOUBTS_PER_VFORK;
    return (void *)NEXT(vfork);
}

// It is variadic in the C library, whose last three arguments are passed on whether or not they were given.
EXPORT int wrapped_clone(int (*routine)(void *), void *stack, int flags, void *argument, void *parent_tid,
                         void *thread_pointer, void *child_tid) __asm__("clone");

int wrapped_clone(int (*routine)(void *), void *stack, int flags, void *argument, void *parent_tid,
                  void *thread_pointer, void *child_tid)
{
    if (flags & CLONE_VM)
        has_called_clone = true;
    return NEXT(clone)(routine, stack, flags, argument, parent_tid, thread_pointer, child_tid);
}

// A page with MADV_WIPEONFORK is all zeros in any child with memory of its own (madvise(2)). A short process
// is spared making it.
bool files_is_own_process(void)
{
    enum { CALLS_WITHOUT_PAGE = 32, WIPE_ON_FORK = 18 };
    static volatile bool *_Atomic page;
    static _Atomic uint64_t calls;
    if (LIKELY(page && *page && !has_called_clone && !vfork_doubts))
        return true;
    if (!files.agent->is_recording())
        return false;
    if (!has_called_clone && vfork_doubts)
        vfork_doubts--;
    if (++calls == CALLS_WITHOUT_PAGE) {
        bool *memory = map_memory(1);
        page = memory && SYSCALL(madvise, memory, 1, WIPE_ON_FORK) == 0 ? memory : NULL;
    }
    if (page)
        *page = true;
    return true;
}

void *files_take(size_t bytes)
{
    enum { CHUNK_BYTES = 128 << 10 };
    static LARGE_BSS _Alignas(16) char first[16 << 10];
    static struct {
        char *chunk; // null for the first
        size_t used;
    } arena;
    bytes = (bytes + 15) & ~(size_t)15;
    if (arena.used + bytes > (arena.chunk ? CHUNK_BYTES : sizeof first)) {
        char *memory = map_memory(CHUNK_BYTES);
        if (!memory)
            return NULL;
        // In this order, since another thread may fork.
        arena.chunk = memory;
        atomic_thread_fence(memory_order_release);
        arena.used = 0;
    }
    arena.used += bytes;
    return (arena.chunk ?: first) + arena.used - bytes;
}
