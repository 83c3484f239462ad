// A frame is the return address, the context, the information, and the state of the FPU.
#include "job/agent/signals/frame.h"

char *signal_frame_start(const struct signal_frame *frame)
{
    void **start = (void **)frame->context - 1;
    return *start == frame->return_address ? (char *)start : NULL;
}

void signal_frame_enter(const struct signal_frame *frame, const char *end, ptrdiff_t shift,
                        moved_handler *handler, const void *argument)
{
    (void)end;
    ucontext_t *context = (ucontext_t *)((char *)frame->context + shift);
    if (context->uc_mcontext.fpregs)
        context->uc_mcontext.fpregs = (fpregset_t)((char *)context->uc_mcontext.fpregs + shift);
    __asm__ volatile("lea -8(%%rdx), %%rsp\n\t"
                     "jmp *%%rax"
                     :
                     : "D"(argument), "S"((char *)frame->info + shift), "d"(context), "a"(handler)
                     : "memory");
    __builtin_unreachable();
}
