#include <sys/syscall.h>

    .text

    .globl machine_call_on_stack
    .hidden machine_call_on_stack
    .type machine_call_on_stack, @function
machine_call_on_stack:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size machine_call_on_stack, . - machine_call_on_stack

// See files_before_vfork.
    .globl vfork
    .type vfork, @function
vfork:
    .cfi_startproc
    endbr64
    push %rax
    .cfi_def_cfa_offset 16
    call files_before_vfork
    pop %rcx
    .cfi_def_cfa_offset 8
    jmp *%rax
    .cfi_endproc
    .size vfork, . - vfork

// Unwinders know a signal frame by exactly these two instructions, where no unwind entry covers them or the
// byte before.
    nop
    .globl machine_return_from_signal
    .hidden machine_return_from_signal
    .type machine_return_from_signal, @function
machine_return_from_signal:
    mov $SYS_rt_sigreturn, %rax
    syscall
    .size machine_return_from_signal, . - machine_return_from_signal

    .section .note.GNU-stack, "", @progbits
