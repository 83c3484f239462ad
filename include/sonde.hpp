// A region that lasts as long as a scope. See sonde.h for the rest.
//
//     sonde::region region("stencil");
#ifndef SONDE_HPP
#define SONDE_HPP

#include <cstring>
#include <sonde.h>
#include <string>
#include <utility>

namespace sonde
{

class region
{
  public:
    explicit region(const char *name) noexcept : depth(sonde_enter(name, name ? std::strlen(name) : 0))
    {
    }

    // A std::string or a std::string_view.
    template <class Text, class = decltype(std::declval<const Text &>().data())>
    explicit region(const Text &name) noexcept : depth(sonde_enter(name.data(), name.size()))
    {
    }

    // "<name> <number>".
    region(const char *name, long number) noexcept : depth(sonde_enter_numbered(name, number))
    {
    }
    region(const std::string &name, long number) noexcept : region(name.c_str(), number)
    {
    }

    ~region()
    {
        sonde_leave(depth);
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;

  private:
    size_t depth;
};

// The same on every thread of the caller's OpenMP team.
class team_region
{
  public:
    explicit team_region(const char *text) : team_region(std::string(text ? text : ""))
    {
    }
    explicit team_region(std::string text) : name(std::move(text))
    {
        sonde_begin_team(name.c_str());
    }
    ~team_region()
    {
        sonde_end_team(name.c_str());
    }
    team_region(const team_region &) = delete;
    team_region &operator=(const team_region &) = delete;

  private:
    std::string name;
};

} // namespace sonde

#endif
