// build: cc -O1 -g -pg -pthread {src} -o {exe}
// Calls whose counts are known, with arguments in every register that counting must leave alone.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 100000 };

__attribute__((noipa)) static double weigh(long a, long b, long c, long d, long e, long f, double g, double h)
{
    return (double)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f) * g + h;
}

__attribute__((noipa)) static long fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__attribute__((noipa)) static void *work(void *sum)
{
    for (long i = 0; i < ROUNDS; i++)
        *(double *)sum += weigh(i, 1, 2, 3, 4, 5, 0.5, 0.25);
    return NULL;
}

int main(int argc, char **argv)
{
    double sums[3] = {0};
    work(&sums[0]);
    if (argc > 1 && strcmp(argv[1], "company") == 0) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, work, &sums[i + 1]);
        work(&sums[0]);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
        if (fork() == 0)
            exit(work(&sums[0]) != NULL);
        wait(NULL);
    }
    printf("%.2f %ld\n", sums[0] + sums[1] + sums[2], fibonacci(15) + (long)weigh(1, 1, 1, 1, 1, 1, 1, 1));
}
