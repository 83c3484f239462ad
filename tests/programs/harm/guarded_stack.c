// build: gcc -O1 -g {src} -o {exe}
// A coroutine runs on a piece of the main stack, just below a guard page. Its first function has unwind
// tables that point into that page, or none that lead anywhere.
#include "../work.h"

#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 1 << 16, PAGES = 4 };

// Its frame is described as larger than it is, as in assembly code whose tables were written carelessly.
SEPARATE static void misdescribed(void)
{
    __asm__ volatile(".cfi_adjust_cfa_offset 2048");
    hot_spot(0.05);
    __asm__ volatile(".cfi_adjust_cfa_offset -2048");
}

static void coroutine(void)
{
    hot_spot(0.05);
    misdescribed();
}

// Earlier walks read the pages that will be guards.
SEPARATE static void descend(int depth)
{
    volatile char filler[1024];
    filler[0] = 0;
    depth ? descend(depth - 1) : hot_spot(0.03);
    filler[0]++;
}

SEPARATE static void run_coroutine(void)
{
    volatile char area[(PAGES + 1) * PAGE];
    for (size_t i = sizeof area; i > 0; i--)
        area[i - 1] = 0;
    char *stack = (char *)(((uintptr_t)area + PAGE - 1) & -(uintptr_t)PAGE),
         *guard = stack + (PAGES - 1) * PAGE;
    static ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = (size_t)(guard - stack)};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    require(mprotect(guard, PAGE, PROT_NONE) == 0, "no guard");
    swapcontext(&caller, &callee);
    mprotect(guard, PAGE, PROT_READ | PROT_WRITE);
}

int main(void)
{
    descend(PAGES * PAGE / 1024);
    run_coroutine();
    puts("ok");
}
