// build: g++ -O2 -g {src} -o {exe}
#include <fstream>
#include <string>

int main()
{
    std::string line(999, 'x');
    std::ofstream out("data");
    for (int i = 0; i < 100; i++)
        out << line << std::endl; // data
    std::ifstream in("data");
    while (std::getline(in, line))
        continue;
}
