#include "job/agent/machine_signal.h"

#include "job/agent/agent.h"
#include "unwind/memory.h"

#include <asm/prctl.h>
#include <elf.h>
#include <errno.h>

enum { HAS_RESTORER = 0x04000000, SYSCALL_BYTES = 2 };

// In AT_HWCAP2, from Linux 5.9: see its Documentation/arch/x86/x86_64/fsgs.rst.
enum { ALLOWS_RDFSBASE = 1 << 1 };

void machine_return_from_signal(void);

int machine_install_handler(int signo, signal_handler *handler)
{
    struct kernel_action action = {handler, SA_SIGINFO | SA_ONSTACK | SA_RESTART | HAS_RESTORER,
                                   machine_return_from_signal, ~0ULL};
    return (int)SYSCALL(rt_sigaction, signo, &action, NULL, sizeof action.mask);
}

EACH_SAMPLE uint64_t machine_thread_pointer(void)
{
    static uint64_t features; // with the lowest bit set once they are known
    if (UNLIKELY(!features))
        features = agent_auxiliary(AT_HWCAP2) | 1;
    uint64_t pointer = 0;
    if (LIKELY(features & ALLOWS_RDFSBASE))
        __asm__ volatile("rdfsbase %0" : "=r"(pointer));
    else
        SYSCALL(arch_prctl, ARCH_GET_FS, &pointer);
    return pointer;
}

// The syscall instruction leaves its return address in rcx.
bool machine_call_was_interrupted(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
}

// The kernel does not pass on the call's number, but the C library loads it just before the instruction.
void machine_restart_call(ucontext_t *context, long tid)
{
    greg_t *registers = context->uc_mcontext.gregs;
    uint8_t code[7];
    struct memory_source own = memory_of_thread(tid);
    if (own.fetch(own.context, (uint64_t)registers[REG_RIP] - sizeof code, code, sizeof code) != sizeof code)
        return;
    struct cursor in = cursor_over(code, sizeof code);
    bool loads_eax = cursor_uint(&in, 1) == 0xb8;
    uint64_t number = cursor_uint(&in, 4);
    if (loads_eax && cursor_uint(&in, SYSCALL_BYTES) == 0x050f && number != SYS_close) {
        registers[REG_RAX] = (greg_t)number;
        registers[REG_RIP] -= SYSCALL_BYTES;
    }
}
