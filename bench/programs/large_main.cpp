// large HOT_UNITS MILLISECONDS: calls the first so many units in turn, for that long.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

static std::vector<double (*)()> &units()
{
    static std::vector<double (*)()> all;
    return all;
}

bool add_unit(double (*work)())
{
    units().push_back(work);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t hot = std::strtoul(argv[1], nullptr, 10);
    auto length = std::chrono::milliseconds(std::strtol(argv[2], nullptr, 10));
    if (hot < 1 || hot > units().size())
        return 2;
    auto end = std::chrono::steady_clock::now() + length;
    double sum = 0;
    for (size_t turn = 0; std::chrono::steady_clock::now() < end; turn++)
        sum += units()[turn % hot]();
    std::printf("%g\n", sum);
}
