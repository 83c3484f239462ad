#include "profile/ownership.h"
#include "base/compiler.h"
#include "unit.h"

TEST(users_code_is_own_wherever_it_is)
{
    static const char *const paths[] = {
        "/home/ann/sim/main.c",
        "/home/ann/sim/include/grid.h",
        "/home/ann/sim/lib/solver.f90",
        "/home/ann/anaconda-habitat/model.py",
        "/home/ann/gym/envs/maze/step.py",
        "/usr/workspace/ann/sim/main.c",
        "/usr/src/app/main.c",
        "/opt/app/main.c",
        "/build/main.c",
        "/library/main.c",
        "/scratch/run-0123456789abcdef0123456789abcdef/main.c",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!path_is_own(paths[i], NULL, 0))
            fail_msg("%s", paths[i]);
}

TEST(installed_code_is_not)
{
    static const char *const paths[] = {
        "/usr/include/c++/12/bits/stl_vector.h",
        "/usr/lib/gcc/x86_64-linux-gnu/12/include/avxintrin.h",
        "/sw/gcc/13.2/include/c++/13.2.0/cmath",
        "/usr/local/cuda-13.0/include/cuda_runtime.h",
        "/opt/rocm-6.1.0/include/hip/hip_runtime.h",
        "/home/ann/venv/lib/python3.11/site-packages/numpy/core/numeric.py",
        "/scratch/ann/env/lib/python3.12/json/decoder.py",
        "/scratch/ann/env/x86_64-conda-linux-gnu/include/stdio.h",
        "/scratch/ann/env/include/eigen3/Eigen/src/Core/Redux.h",
        "/scratch/ann/mm/envs/sim/include/fmt/core.h",
        "/home/ann/miniconda3/include/zlib.h",
        "/home/ann/spack/opt/spack/linux-rhel8-zen2/gcc-12.2.0/kokkos/include/Kokkos_View.hpp",
        "/sw/pkgs/linux-zen2/kokkos-4.1.00-x7qnv2dlkfh3zrw5aybc4mste6upgjoi/include/Kokkos_View.hpp",
        "/home/ann/sim/build/_deps/fmt-src/include/fmt/format.h",
        "/home/ann/R/x86_64-pc-linux-gnu-library/4.2/Rcpp/include/Rcpp.h",
        "/build/reproducible-path/gcc-12-12.2.0/src/libgomp/team.c",
        "malloc/malloc.c",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (path_is_own(paths[i], NULL, 0))
            fail_msg("%s", paths[i]);
}

TEST(given_directories_replace_the_rule)
{
    static const char given[] = "/usr/include/eigen3/\0/home/ann/sim";
    assert_true(path_is_own("/usr/include/eigen3/Eigen/Core", given, sizeof given));
    assert_true(path_is_own("/home/ann/sim/main.c", given, sizeof given));
    assert_false(path_is_own("/home/ann/simple/main.c", given, sizeof given));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_code_is_own_wherever_it_is),
        cmocka_unit_test(installed_code_is_not),
        cmocka_unit_test(given_directories_replace_the_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
