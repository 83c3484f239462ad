// build: cc -O1 -g -fno-builtin -pthread {src} -o {exe}
// Allocates at every awkward moment, and prints all that a job can see of its allocator.
#define _GNU_SOURCE
#include "../work.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { SLOTS = 512, LARGE = 300000 };

// Blocks of this size are always drawn.
static void allocate(void)
{
    for (int i = 0; i < 20; i++) {
        char *block = malloc(LARGE);
        require(block != NULL, "no memory");
        block[LARGE - 1] = 1;
        free(realloc(block, (size_t)2 * LARGE));
    }
}

__attribute__((constructor)) static void before_main(void)
{
    allocate();
}

__attribute__((destructor)) static void after_main(void)
{
    allocate();
}

static void in_handler(int signo)
{
    (void)signo;
    allocate();
}

static void at_thread_exit(void *key)
{
    allocate();
    static __thread int rounds;
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1)
        pthread_setspecific(*(pthread_key_t *)key, key);
}

// Threads free each other's blocks, each of which is filled with its size.
static void *exchange(void *key)
{
    static size_t *_Atomic slots[SLOTS];
    pthread_setspecific(*(pthread_key_t *)key, key);
    unsigned seed = (unsigned)(uintptr_t)&seed;
    for (int i = 0; i < 3000; i++) {
        size_t words = 2 + ((size_t)rand_r(&seed) >> (15 + rand_r(&seed) % 14));
        size_t *block = calloc(words, sizeof *block);
        require(block && !block[0] && !block[words - 1], "calloc gave no zeros");
        block[0] = block[words - 1] = words;
        block = __atomic_exchange_n((size_t **)&slots[rand_r(&seed) % SLOTS], block, __ATOMIC_ACQ_REL);
        require(!block || block[block[0] - 1] == block[0], "a block has changed");
        free(block);
    }
    return NULL;
}

static void with_threads_and_forks(void)
{
    static pthread_key_t key;
    pthread_key_create(&key, at_thread_exit);
    pthread_atfork(allocate, allocate, allocate);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, exchange, &key);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 5; i++) {
        int status;
        pid_t child = fork();
        if (!child) {
            allocate();
            _exit(0);
        }
        require(waitpid(child, &status, 0) == child && !status, "a child failed");
    }
}

// The allocator itself needs a few hundred bytes of it.
static void on_small_stack(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, page, PROT_NONE);
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){pages + page, 0, 2048};
    inner.uc_link = &outer;
    makecontext(&inner, allocate, 0);
    swapcontext(&outer, &inner);
}

// Addresses in the heap are told from the first, since the loader's own mappings move the rest.
static void print_what_it_sees(void)
{
    char *first = malloc(1);
    uint64_t addresses = 0, sizes = 0;
    for (size_t size = 0; size < 100000; size += 97) {
        char *block = size % 3 ? malloc(size) : size % 2 ? calloc(1, size) : aligned_alloc(64, size & -64UL);
        addresses = addresses * 31 + (uint64_t)(block - first);
        sizes = sizes * 31 + malloc_usable_size(block);
        if (size % 5)
            free(block);
    }
    printf("%jx %jx", (uintmax_t)addresses, (uintmax_t)sizes);
    volatile size_t vast = SIZE_MAX / 2;
    void *block = NULL;
    errno = EDOM;
    allocate();
    printf(" %d", errno);
    printf(" %d", !malloc(vast) && errno == ENOMEM);
    printf(" %d", !calloc(vast, 4));
    printf(" %d", !realloc(first, vast));
    printf(" %d", posix_memalign(&block, 3, 8));
    printf(" %d\n",
           mmap(NULL, vast, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? errno : 0);
}

// With an argument, it leaves out what a sanitizer forbids.
int main(int count, char **arguments)
{
    (void)arguments;
    if (count == 1) {
        print_what_it_sees();
        on_small_stack();
        static char stack[1 << 16];
        sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
        raise(SIGUSR1);
    }
    with_threads_and_forks();
    puts("ok");
}
