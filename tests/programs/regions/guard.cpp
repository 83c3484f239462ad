// Regions that last as long as a scope, however it is left.
#include <sonde.hpp>

int main()
{
    sonde::team_region outer("outer");
    for (int i = 0; i < 4; i++) {
        try {
            std::string name = "inner";
            sonde::region inner(name);
            name = "reused";
            sonde::region kernel("kernel", i % 2);
            throw i;
        } catch (int) {
            sonde::region caught("caught");
        }
    }
}
