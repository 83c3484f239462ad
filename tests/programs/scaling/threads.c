// build: gcc -O1 -g -fopenmp {src} -o {exe}
// threads SERIAL EVEN UNEVEN LOCKED: the seconds of each kind of work, on one thread.
#include "known.h"

#include <omp.h>
#include <pthread.h>

int main(int argc, char **argv)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    require(argc == 5, "four times are needed");
    double serial_s = atof(argv[1]), even_s = atof(argv[2]), uneven_s = atof(argv[3]),
           locked_s = atof(argv[4]);
    work(serial_s); // serial
#pragma omp parallel
    {
        int threads = omp_get_num_threads();
        work(even_s / threads);
        work(uneven_share(uneven_s, omp_get_thread_num(), threads)); // uneven
#pragma omp barrier
        pthread_mutex_lock(&lock); // locked
        work(locked_s / threads);
        pthread_mutex_unlock(&lock);
    }
}
