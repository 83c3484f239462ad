// See unwind/registers.h. The offsets are those of x29, sp and the pc in struct registers, then `known`.

    .text
    .globl registers_capture
    .hidden registers_capture
    .type registers_capture, %function
    .balign 4
registers_capture:
    .cfi_startproc
    mov x1, sp
    str x29, [x0, 29 * 8]
    stp x1, x30, [x0, 31 * 8]
    mov x1, 1 << 29 | 1 << 31
    orr x1, x1, 1 << 32
    str x1, [x0, 33 * 8]
    ret
    .cfi_endproc
    .size registers_capture, . - registers_capture

    .section .note.GNU-stack, "", %progbits
