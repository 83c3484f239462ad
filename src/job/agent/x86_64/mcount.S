#include "job/agent/counts/call_counts.h"

// Nearly every call is in the first slot where call_counter_find would look, and needs just two registers.
// Any other falls through, as do those of a thread with no lane: no key has lane 0.
.macro count_known_call is_fentry
    push %rax
    .cfi_adjust_cfa_offset 8
    .if \is_fentry
    mov 16(%rsp), %rax
    .else
    mov 8(%rbp), %rax
    .endif
    shl $CALL_LANE_BITS, %rax
    mov mcount_lane@gottpoff(%rip), %r11
    add %fs:(%r11), %rax
    imul $CALL_HASH_FACTOR, 8(%rsp), %r11d
    add %eax, %r11d
    imul $CALL_HASH_FACTOR, %r11d, %r11d
    shr $32 - CALL_SLOT_BITS, %r11d
    shl $CALL_SLOT_SIZE_BITS, %r11d
    cmpq $0, call_slots(%rip)
    je 2f
    add call_slots(%rip), %r11
    // A slot's image is set last. Before that it is 0, as ours is while the agent is off.
    cmpl $0, CALL_SLOT_IMAGE(%r11)
    je 2f
    cmp %rax, CALL_SLOT_CALLER(%r11)
    jne 2f
    mov 8(%rsp), %rax
    cmp %rax, (%r11)
    jne 2f
    mov agent + CALL_AGENT_IMAGE(%rip), %eax
    cmp %eax, CALL_SLOT_IMAGE(%r11)
    jne 2f
    cmpq $0, mcount_next + 8 * \is_fentry(%rip)
    je 2f
    mov CALL_SLOT_COUNTER(%r11), %rax
    incq (%rax)
    pop %rax
    .cfi_adjust_cfa_offset -8
    jmp *mcount_next + 8 * \is_fentry(%rip)
    .cfi_adjust_cfa_offset 8
2:  pop %rax
    .cfi_adjust_cfa_offset -8
.endm

// The profiled function has yet to take its arguments, so every register that may hold one is kept. The agent
// uses no AVX, which leaves the upper parts of the vector registers alone.
.macro trampoline name, is_fentry
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    count_known_call \is_fentry
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10
    push %\register
    .endr
    sub $128, %rsp
    and $-16, %rsp
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\number, 16 * \number(%rsp)
    .endr

    mov 8(%rbp), %rdi
    .if \is_fentry
    mov 16(%rbp), %rsi
    .else
    mov (%rbp), %rsi
    mov 8(%rsi), %rsi
    .endif
    mov $\is_fentry, %edx
    call mcount_note
    mov %rax, %r11

    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movaps 16 * \number(%rsp), %xmm\number
    .endr
    lea -64(%rbp), %rsp
    .irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    pop %rbp
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    test %r11, %r11
    jz 1f
    jmp *%r11
1:  ret
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    trampoline sonde_mcount, 0
    trampoline sonde_fentry, 1

// Only a reference to the C library's version binds to these, and not one to a library's own `int mcount`.
    .symver sonde_mcount, mcount@GLIBC_2.2.5
    .symver sonde_fentry, __fentry__@GLIBC_2.13

    .section .note.GNU-stack, "", @progbits
