// A frame is the information, the context, any records that did not fit in that, and a link in the chain of
// frame pointers.
#include "job/agent/signals/frame.h"

#include <stdint.h>

enum { LINK_BYTES = 16 };

#define LOAD_SIGRETURN_NUMBER 0xd2801168U // mov x8, #139

char *signal_frame_start(const struct signal_frame *frame)
{
    return *(const uint32_t *)frame->return_address == LOAD_SIGRETURN_NUMBER ? (char *)frame->info : NULL;
}

// Wide vector registers are in such records, whose address the kernel checks.
static void move_extra_records(ucontext_t *context, ptrdiff_t shift)
{
    for (struct _aarch64_ctx *record = (struct _aarch64_ctx *)context->uc_mcontext.__reserved; record->magic;
         record = (struct _aarch64_ctx *)((char *)record + record->size))
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += (uint64_t)shift;
}

void signal_frame_enter(const struct signal_frame *frame, const char *end, ptrdiff_t shift,
                        moved_handler *handler, const void *argument)
{
    move_extra_records((ucontext_t *)((char *)frame->context + shift), shift);
    register const void *first __asm__("x0") = argument;
    register char *info __asm__("x1") = (char *)frame->info + shift;
    register char *context __asm__("x2") = (char *)frame->context + shift;
    register const char *link __asm__("x3") = end + shift - LINK_BYTES;
    register void *return_address __asm__("x4") = frame->return_address;
    register moved_handler *target __asm__("x16") = handler; // a guarded function may be jumped to from it
    __asm__ volatile("mov sp, x1\n\t"
                     "mov x29, x3\n\t"
                     "mov x30, x4\n\t"
                     "br x16"
                     :
                     : "r"(first), "r"(info), "r"(context), "r"(link), "r"(return_address), "r"(target)
                     : "memory");
    __builtin_unreachable();
}
