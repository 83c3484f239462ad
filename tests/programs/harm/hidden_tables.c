// build: gcc -O1 -g -Wl,-z,separate-code,-z,now {src} -o {exe}
// Works while its own unwind tables cannot be read, as when its file on NFS has been replaced.
#include "../work.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char __GNU_EH_FRAME_HDR[];

SEPARATE static void unwalkable(void)
{
    SPIN(60000000);
}

int main(void)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)__GNU_EH_FRAME_HDR & -page_bytes);
    require(mprotect(page, page_bytes, PROT_NONE) == 0, "the tables could not be hidden");
    unwalkable();
    mprotect(page, page_bytes, PROT_READ);
    puts("ok");
}
