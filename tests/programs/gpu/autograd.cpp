// build: g++ -O0 -shared -fPIC -pthread {src} -o {exe}
// Launches a kernel from a thread with the frame that PyTorch's backward pass has.
#include <cstdint>
#include <thread>

using use_function = void(uint32_t);
using launch_function = void(const char *, uint32_t, uint32_t, uint64_t);

namespace torch::autograd
{
class Engine
{
  public:
    static void thread_main(use_function *use_device, launch_function *launch)
    {
        use_device(0);
        launch("gradient", 1, 0, 1000000);
    }
};
} // namespace torch::autograd

extern "C" void run_on_thread(use_function *use_device, launch_function *launch)
{
    std::thread(torch::autograd::Engine::thread_main, use_device, launch).join();
}
