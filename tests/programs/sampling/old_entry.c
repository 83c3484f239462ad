// build: gcc -O1 -g -nostartfiles {src} -o {exe}
// Its entry code has no unwind table, as in programs that were built on old systems. For x86-64.
#include <time.h>

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 100000; i = i + 1)
            continue;
}

__asm__(".globl _start\n"
        "_start: mov %rdx, %r9\n"
        "mov (%rsp), %rsi\n"
        "lea 8(%rsp), %rdx\n"
        "push %rsp\n"
        "push %rsp\n"
        "xor %ecx, %ecx\n"
        "xor %r8d, %r8d\n"
        "lea main(%rip), %rdi\n"
        "call __libc_start_main@PLT\n"
        "hlt\n");
