// One unit of the large program. Each copy of its object file has a number in place of NNNN.
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

bool add_unit(double (*work)());

namespace unitNNNN
{

template <int Kind> struct particle {
    double position;
    std::string label;

    bool operator<(const particle &other) const
    {
        return position < other.position;
    }
};

template <int Kind> double simulate()
{
    std::vector<particle<Kind>> particles;
    for (int i = 0; i < 200; i++)
        particles.push_back({double(i * 7919 % (211 + Kind)), std::to_string(i)});
    std::sort(particles.begin(), particles.end());

    std::map<particle<Kind>, int> neighbours;
    std::unordered_map<std::string, std::shared_ptr<particle<Kind>>> by_label;
    for (const auto &each : particles) {
        neighbours[each]++;
        by_label[each.label] = std::make_shared<particle<Kind>>(each);
    }
    return by_label.at("7")->position + neighbours.size();
}

template <int... Kinds> double simulate_all(std::integer_sequence<int, Kinds...>)
{
    return (simulate<Kinds>() + ...);
}

double work()
{
    return simulate_all(std::make_integer_sequence<int, 8>());
}

const bool added = add_unit(work);

} // namespace unitNNNN
