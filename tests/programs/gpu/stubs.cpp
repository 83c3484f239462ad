// build: c++ -O0 -g {src} -o stubs libcuda.so.1
// Has the functions that nvcc makes of a launch, by their names.
#include <cstdint>
#include <ctime>

extern "C" int cuInit(unsigned flags);
extern "C" void launch(const char *kernel, uint32_t blocks, uint32_t stream, uint64_t duration_ns);
extern "C" void synchronize();

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
static void __device_stub__ZN2ns4spinEv()
{
    launch("_ZN2ns4spinEv", 1, 0, 1000);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        continue;
}

namespace ns
{
static void spin()
{
    __device_stub__ZN2ns4spinEv();
}

template <class T> static void __wrapper__device_stub_scale()
{
    __device_stub__ZN2ns4spinEv();
}

template <class T> static void scale()
{
    __wrapper__device_stub_scale<T>();
}
} // namespace ns
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

int main()
{
    cuInit(0);
    ns::spin();                    // plain
    ns::scale<float>();            // templated
    __device_stub__ZN2ns4spinEv(); // inlined
    synchronize();
}
