// Guards with null names, in a thread whose cancellation is pending; and a thread that is in two at exit.
#include <future>
#include <pthread.h>
#include <sonde.hpp>
#include <thread>
#include <unistd.h>

int main()
{
    std::thread([] {
        pthread_cancel(pthread_self());
        const char *none = nullptr;
        sonde::region numbered(none, 4);
        sonde::team_region team(none);
    }).join();

    static std::promise<void> is_inside;
    std::thread([] {
        sonde::region outer("outer"), inner("inner");
        is_inside.set_value();
        pause();
    }).detach();
    is_inside.get_future().wait();
    usleep(50000);
}
