// The profiled function has yet to take its arguments, so every register that may hold one is kept. The agent
// uses no AVX, which leaves the upper parts of the vector registers alone.
.macro trampoline name, is_fentry
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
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
