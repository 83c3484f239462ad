#include "profile/code_kinds.h"

#include "base/compiler.h"
#include "unit.h"

TEST(libraries_go_by_their_names)
{
    assert_int_equal(library_kind_of("/lib64/libc-2.28.so"), LIBRARY_C);
    assert_int_equal(library_kind_of("linux-vdso.so.1"), LIBRARY_C);
    assert_int_equal(library_kind_of("/lib/ld-linux-aarch64.so.1"), LIBRARY_LOADER);
    assert_int_equal(library_kind_of("/usr/lib/libcuda.so.550.54"), LIBRARY_GPU_DRIVER);
    assert_int_equal(library_kind_of("/usr/lib/libcudart.so.12"), LIBRARY_OTHER);
    assert_int_equal(library_kind_of("/usr/lib/blas/libblas.so.3"), LIBRARY_BLAS);
    assert_int_equal(library_kind_of("/usr/lib/openblas-pthread/libblas.so.3"), LIBRARY_TUNED_BLAS);
    assert_int_equal(library_kind_of("/opt/atlas/lib/libmpi.so.40"), LIBRARY_MPI);
    assert_int_equal(library_kind_of("/usr/bin/mpiexec.hydra"), LIBRARY_LAUNCHER);
    assert_int_equal(library_kind_of("/usr/bin/hydra_pmi_proxy"), LIBRARY_LAUNCHER);
    assert_int_equal(library_kind_of("/home/a/hydra_solver"), LIBRARY_OTHER);
    assert_int_equal(library_kind_of(""), LIBRARY_OTHER);
}

TEST(functions_go_by_their_names_and_libraries)
{
    assert_int_equal(code_kind_of("__GI___libc_malloc", LIBRARY_C), CODE_ALLOCATING);
    assert_int_equal(code_kind_of("__kmpc_critical_with_hint", LIBRARY_OPENMP), CODE_LOCKING);
    assert_int_equal(code_kind_of("flock_of_birds", LIBRARY_OTHER), CODE_MAY_LOCK);
    assert_int_equal(code_kind_of("__fcntl64", LIBRARY_C), CODE_MAY_LOCK);
    assert_int_equal(code_kind_of("dgemm_", LIBRARY_BLAS), CODE_REFERENCE_BLAS);
    assert_int_equal(code_kind_of("dgemm_", LIBRARY_TUNED_BLAS), CODE_OTHER);
    assert_int_equal(code_kind_of("cudaStreamSynchronize", LIBRARY_OTHER), CODE_GPU_SYNC);
    assert_int_equal(code_kind_of("", LIBRARY_OTHER), CODE_OTHER);
}

// The names are those of oneMKL 2026.1 and oneTBB.
TEST(waiting_in_mkl_and_tbb_is_told_from_work)
{
    static const struct {
        const char *function;
        enum runtime runtime;
    } cases[] = {
        {"mkl_serv_thread_yield", RUNTIME_MKL},
        {"mkl_serv_trylock", RUNTIME_MKL},
        {"mkl_serv_unlock", RUNTIME_MKL},
        {"mkl_lapack_busy_wait", RUNTIME_MKL},
        {"mkl_lapack_thread_team_ctxt_get_task", RUNTIME_MKL},
        {"mkl_thread_team_ctxt_get_task_internal", RUNTIME_MKL},
        {"thread_team_ctxt_get_task_callback", RUNTIME_MKL},
        {"mkl_lapack_cdag1d_probe_task", RUNTIME_MKL},
        {"cdag1d_next_task", RUNTIME_MKL},
        {"mkl_lapack_cdag1d_commit_task", RUNTIME_NONE},
        {"mkl_lapack_dgetrf_local_team", RUNTIME_NONE},
        {"tbb::detail::r1::task_dispatcher::receive_or_steal_task<false, tbb::detail::r1::external_waiter>",
         RUNTIME_TBB},
        {"tbb::detail::r1::task_dispatcher::local_wait_for_all<false, tbb::detail::r1::external_waiter>",
         RUNTIME_NONE}, // it runs the tasks too
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (runtime_waiting_in(cases[i].function) != cases[i].runtime)
            fail_msg("%s", cases[i].function);
    assert_int_equal(runtime_of_library("/opt/lib/libmkl_intel_thread.so.3"), RUNTIME_MKL);
    assert_int_equal(runtime_of_library("/usr/lib/libtbb.so.12.8"), RUNTIME_TBB);
    assert_int_equal(runtime_of_library("/usr/lib/libtbbmalloc.so.2"), RUNTIME_NONE);
    assert_int_equal(code_kind_of("[waiting in MKL]", LIBRARY_OTHER), CODE_TEAM_WAIT);
    assert_int_equal(code_kind_of("[waiting in TBB]", LIBRARY_OTHER), CODE_TEAM_WAIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_go_by_their_names),
        cmocka_unit_test(functions_go_by_their_names_and_libraries),
        cmocka_unit_test(waiting_in_mkl_and_tbb_is_told_from_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
