// build: gcc -O1 -g -fno-builtin {src} -o {exe} -Wl,--no-as-needed -lc -lucs -lucm
// UCX must hear of the pages that free gives back, or the network would go on using them. It is loaded after
// the C library, as it is when an MPI brings it in.
#include <stdio.h>
#include <stdlib.h>
#include <ucm/api/ucm.h>

static volatile size_t unmapped_bytes;

static void count(ucm_event_type_t type, ucm_event_t *event, void *context)
{
    (void)type, (void)context;
    unmapped_bytes += event->vm_unmapped.size;
}

int main(void)
{
    if (ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, count, NULL) != UCS_OK)
        return 1;
    void *block = malloc(64 << 20);
    unmapped_bytes = 0;
    free(block);
    printf("%zu MiB\n", unmapped_bytes >> 20);
}
