// build: c++ -O1 -g {src} -o {exe}
#include <cstdio>
#include <map>
#include <new>
#include <unistd.h>
#include <vector>

int main()
{
    std::vector<double> field(12 << 20, 1.0); // vector
    std::map<long, long> index;
    for (long i = 0; i < 800000; i++)
        index[i] = i; // nodes
    usleep(600000);
    std::vector<char> vast(field.size() << 24); // vast
    printf("%p", static_cast<void *>(vast.data()));
}
