#include "record/system/system_calls.h"

#include "core/alloc.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

// Where an argument decides.
enum { BY_DESCRIPTOR = STATE_COUNT, BY_COUNT, BY_SECOND_COUNT };

// Numbers from 424 on are the same on every architecture, and may be newer than our headers.
enum { CALL_IO_URING_ENTER = 426, CALL_CLONE3 = 435, CALL_EPOLL_PWAIT2 = 441, CALL_FUTEX_WAITV = 449 };

static const uint8_t states[] = {
    [SYS_nanosleep] = STATE_SLEEP,
    [SYS_clock_nanosleep] = STATE_SLEEP,
    [SYS_futex] = STATE_LOCK,
    [CALL_FUTEX_WAITV] = STATE_LOCK,
    [SYS_flock] = STATE_LOCK,
    [SYS_fcntl] = STATE_LOCK,
    [SYS_semop] = STATE_LOCK,
    [SYS_semtimedop] = STATE_LOCK,
    [SYS_wait4] = STATE_CHILD,
    [SYS_waitid] = STATE_CHILD,
    [SYS_clone] = STATE_CHILD,
    [CALL_CLONE3] = STATE_CHILD,
    [SYS_rt_sigsuspend] = STATE_SIGNAL,
    [SYS_rt_sigtimedwait] = STATE_SIGNAL,
    [SYS_epoll_pwait] = STATE_POLL,
    [CALL_EPOLL_PWAIT2] = STATE_POLL,
    [SYS_ppoll] = BY_SECOND_COUNT,
    [SYS_pselect6] = BY_COUNT,
    [SYS_read] = BY_DESCRIPTOR,
    [SYS_readv] = BY_DESCRIPTOR,
    [SYS_pread64] = BY_DESCRIPTOR,
    [SYS_preadv] = BY_DESCRIPTOR,
    [SYS_preadv2] = BY_DESCRIPTOR,
    [SYS_write] = BY_DESCRIPTOR,
    [SYS_writev] = BY_DESCRIPTOR,
    [SYS_pwrite64] = BY_DESCRIPTOR,
    [SYS_pwritev] = BY_DESCRIPTOR,
    [SYS_pwritev2] = BY_DESCRIPTOR,
    [SYS_sendfile] = BY_DESCRIPTOR,
    [SYS_splice] = BY_DESCRIPTOR,
    [SYS_ioctl] = BY_DESCRIPTOR,
    [SYS_msgrcv] = STATE_PIPE,
    [SYS_msgsnd] = STATE_PIPE,
    [SYS_mq_timedreceive] = STATE_PIPE,
    [SYS_mq_timedsend] = STATE_PIPE,
    [SYS_accept] = STATE_NETWORK,
    [SYS_accept4] = STATE_NETWORK,
    [SYS_connect] = STATE_NETWORK,
    [SYS_recvfrom] = STATE_NETWORK,
    [SYS_recvmsg] = STATE_NETWORK,
    [SYS_recvmmsg] = STATE_NETWORK,
    [SYS_sendto] = STATE_NETWORK,
    [SYS_sendmsg] = STATE_NETWORK,
    [SYS_sendmmsg] = STATE_NETWORK,
    [SYS_openat] = STATE_DISK,
    [SYS_close] = STATE_DISK,
    [SYS_fstat] = STATE_DISK,
    [SYS_newfstatat] = STATE_DISK,
    [SYS_statx] = STATE_DISK,
    [SYS_faccessat] = STATE_DISK,
    [SYS_getdents64] = STATE_DISK,
    [SYS_mkdirat] = STATE_DISK,
    [SYS_unlinkat] = STATE_DISK,
    [SYS_renameat] = STATE_DISK,
    [SYS_renameat2] = STATE_DISK,
    [SYS_ftruncate] = STATE_DISK,
    [SYS_fallocate] = STATE_DISK,
    [SYS_copy_file_range] = STATE_DISK,
    [SYS_fsync] = STATE_DISK,
    [SYS_fdatasync] = STATE_DISK,
    [SYS_sync] = STATE_DISK,
    [SYS_syncfs] = STATE_DISK,
    [SYS_sync_file_range] = STATE_DISK,
    [SYS_msync] = STATE_DISK,
    [SYS_io_getevents] = STATE_DISK,
    [CALL_IO_URING_ENTER] = STATE_POLL,
#ifdef SYS_open // the older calls, which newer architectures leave out
    [SYS_open] = STATE_DISK,
    [SYS_stat] = STATE_DISK,
    [SYS_lstat] = STATE_DISK,
    [SYS_access] = STATE_DISK,
    [SYS_mkdir] = STATE_DISK,
    [SYS_rmdir] = STATE_DISK,
    [SYS_unlink] = STATE_DISK,
    [SYS_rename] = STATE_DISK,
    [SYS_vfork] = STATE_CHILD,
    [SYS_pause] = STATE_SIGNAL,
    [SYS_epoll_wait] = STATE_POLL,
    [SYS_poll] = BY_SECOND_COUNT,
    [SYS_select] = BY_COUNT,
#endif
};

// The major numbers of consoles, serial lines and pseudo-terminals.
static bool is_terminal(dev_t device)
{
    return major(device) == 4 || major(device) == 5 || (major(device) >= 136 && major(device) <= 143);
}

// Asks only for what is cached, since the file system may be the very thing that is stuck.
static enum thread_state descriptor_state(uint32_t pid, uint64_t fd)
{
    AUTO(text_free) char *path = text_format("/proc/%u/fd/%d", pid, (int)fd);
    struct statx file;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &file) < 0)
        return STATE_OTHER;
    if (S_ISFIFO(file.stx_mode))
        return STATE_PIPE;
    if (S_ISSOCK(file.stx_mode))
        return STATE_NETWORK;
    if (S_ISCHR(file.stx_mode))
        return is_terminal(makedev(file.stx_rdev_major, file.stx_rdev_minor)) ? STATE_TERMINAL : STATE_OTHER;
    return S_ISREG(file.stx_mode) || S_ISBLK(file.stx_mode) ? STATE_DISK : STATE_OTHER;
}

// After a stop, or a signal that another thread took, a timed wait goes on under another number. Its
// arguments remain, and tell the four that do so apart: clock_nanosleep, futex, nanosleep and poll.
static enum thread_state resumed_state(const uint64_t *arguments)
{
    enum { LOWEST_ADDRESS = 1 << 16 };
    if (arguments[0] < LOWEST_ADDRESS || !arguments[1] || arguments[1] >= LOWEST_ADDRESS)
        return STATE_SLEEP;
    uint64_t flags = FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME, operation = arguments[1] & ~flags;
    bool is_futex = arguments[1] & flags && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
    return is_futex ? STATE_LOCK : STATE_POLL;
}

enum thread_state system_call_state(uint32_t pid, uint64_t number, const uint64_t *arguments)
{
    if (number == SYS_restart_syscall)
        return resumed_state(arguments);
    unsigned state = number < COUNT_OF(states) ? states[number] : 0;
    if (state == BY_DESCRIPTOR)
        return descriptor_state(pid, arguments[0]);
    // Waiting on no descriptors is a way to sleep.
    if (state == BY_COUNT || state == BY_SECOND_COUNT)
        return (uint32_t)arguments[state == BY_SECOND_COUNT] ? STATE_POLL : STATE_SLEEP;
    return state ? state : STATE_OTHER;
}

enum call_subject system_call_subject(uint64_t number)
{
    static const uint8_t subjects[COUNT_OF(states)] = {
        [SYS_flock] = SUBJECT_DESCRIPTOR,
        [SYS_fcntl] = SUBJECT_DESCRIPTOR,
        [SYS_close] = SUBJECT_DESCRIPTOR,
        [SYS_fstat] = SUBJECT_DESCRIPTOR,
        [SYS_getdents64] = SUBJECT_DESCRIPTOR,
        [SYS_ftruncate] = SUBJECT_DESCRIPTOR,
        [SYS_fallocate] = SUBJECT_DESCRIPTOR,
        [SYS_copy_file_range] = SUBJECT_DESCRIPTOR,
        [SYS_fsync] = SUBJECT_DESCRIPTOR,
        [SYS_fdatasync] = SUBJECT_DESCRIPTOR,
        [SYS_sync_file_range] = SUBJECT_DESCRIPTOR,
        [SYS_openat] = SUBJECT_PATH_AT,
        [SYS_newfstatat] = SUBJECT_PATH_AT,
        [SYS_statx] = SUBJECT_PATH_AT,
        [SYS_faccessat] = SUBJECT_PATH_AT,
        [SYS_mkdirat] = SUBJECT_PATH_AT,
        [SYS_unlinkat] = SUBJECT_PATH_AT,
        [SYS_renameat] = SUBJECT_PATH_AT,
        [SYS_renameat2] = SUBJECT_PATH_AT,
#ifdef SYS_open
        [SYS_open] = SUBJECT_PATH,
        [SYS_stat] = SUBJECT_PATH,
        [SYS_lstat] = SUBJECT_PATH,
        [SYS_access] = SUBJECT_PATH,
        [SYS_mkdir] = SUBJECT_PATH,
        [SYS_rmdir] = SUBJECT_PATH,
        [SYS_unlink] = SUBJECT_PATH,
        [SYS_rename] = SUBJECT_PATH,
#endif
    };
    if (number >= COUNT_OF(states))
        return SUBJECT_NONE;
    if (states[number] == BY_DESCRIPTOR || states[number] == STATE_NETWORK)
        return SUBJECT_DESCRIPTOR;
    return states[number] == BY_SECOND_COUNT ? SUBJECT_POLLED : subjects[number];
}
