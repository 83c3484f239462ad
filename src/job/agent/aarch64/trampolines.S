    .text
    .balign 4

.macro function name
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    hint 34 // bti c
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
.endm

.macro leave
    ldp x29, x30, [sp], 32
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
.endm

    .hidden machine_call_on_stack
function machine_call_on_stack
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    leave
    ret
    .cfi_endproc
    .size machine_call_on_stack, . - machine_call_on_stack

// See files_before_vfork.
function vfork
    bl files_before_vfork
    mov x16, x0
    leave
    br x16
    .cfi_endproc
    .size vfork, . - vfork

// An ordinary call, after the profiled function's prologue. Only GCC passes that function's return address in
// x0, but it is in its frame record too. The C library wants x0 and the link register as they came.
function sonde_mcount
    str x0, [sp, 16]
    mov x0, x30
    ldr x30, [x29, 8]
    hint 7 // xpaclri
    mov x1, x30
    mov x29, sp
    mov w2, 0
    bl mcount_note
    mov x16, x0
    ldr x0, [sp, 16]
    leave
    cbz x16, 1f
    br x16
1:  ret
    .cfi_endproc
    .size sonde_mcount, . - sonde_mcount

// Only a reference to the C library's version binds to this.
    .symver sonde_mcount, _mcount@GLIBC_2.18

    .section .note.GNU-stack, "", %progbits
