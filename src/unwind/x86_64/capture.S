// See unwind/registers.h. The offsets are those of rbx, rbp, rsp and the pc in struct registers, then `known`.

    .text
    .globl registers_capture
    .hidden registers_capture
    .type registers_capture, @function
registers_capture:
    .cfi_startproc
    mov %rbx, 3 * 8(%rdi)
    mov %rbp, 6 * 8(%rdi)
    lea 8(%rsp), %rax
    mov %rax, 7 * 8(%rdi)
    mov (%rsp), %rax
    mov %rax, 16 * 8(%rdi)
    movq $(1 << 3 | 1 << 6 | 1 << 7 | 1 << 16), 17 * 8(%rdi)
    ret
    .cfi_endproc
    .size registers_capture, . - registers_capture

    .section .note.GNU-stack, "", @progbits
