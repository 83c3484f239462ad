#include "record/symbols/names.h"
#include "unit.h"

static const struct {
    const char *symbol, *name;
    enum language language;
} cases[] = {
    {"_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute", LANGUAGE_CXX},
    {"_ZN9LAMMPS_NS9PairLJCut7computeEii.part.0.cold", "LAMMPS_NS::PairLJCut::compute", LANGUAGE_CXX},
    {"_ZN7physics5relaxIdEET_S1_", "physics::relax<double>", LANGUAGE_CXX},
    {"_ZNK4Pair7computeB5cxx11Ei", "Pair::compute", LANGUAGE_CXX},
    {"_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work", LANGUAGE_CXX},
    {"_ZNK4GridclEii", "Grid::operator()", LANGUAGE_CXX},
    {"_ZZ5sweepdENKUliE0_clEi", "sweep::{lambda#2}", LANGUAGE_CXX},
    {"_ZZNK4GridclEiENKUlvE_clEv", "Grid::operator()::{lambda#1}", LANGUAGE_CXX},
    {"_ZZ4mainENKUlT_E_clIiEEDaS_", "main::{lambda#1}", LANGUAGE_CXX},
    {"_ZZ5sweepdENK3$_0clEi", "sweep::{lambda#1}", LANGUAGE_CXX},
    {"_ZNSt8functionIFviEE4swapERS1_", "std::function<void (int)>::swap", LANGUAGE_CXX},
    {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc", "std::string::append", LANGUAGE_CXX},
    {"_ZThn8_N4Grid4stepEi", "non-virtual thunk to Grid::step", LANGUAGE_CXX},
    {"_Z5solved._omp_fn.1", "solve [OpenMP]", LANGUAGE_CXX},
    {"_Z5solved.omp_outlined_debug__", "solve [OpenMP]", LANGUAGE_CXX},
    {"solve._omp_fn.0.lto_priv.0", "solve [OpenMP]"},
    {".omp_outlined..3", ".omp_outlined..3 [OpenMP]"},
    {"__heat_MOD_diffuse", "heat::diffuse", LANGUAGE_FORTRAN},
    {"__heat_MOD_diffuse._omp_fn.0", "heat::diffuse [OpenMP]", LANGUAGE_FORTRAN},
    {"heat_mp_diffuse_", "heat::diffuse", LANGUAGE_FORTRAN},
    {"_QMheatPdiffuse", "heat::diffuse", LANGUAGE_FORTRAN},
    {"_QMheatFdiffusePsmooth", "heat::diffuse::smooth", LANGUAGE_FORTRAN},
    {"_QFPinner", "inner", LANGUAGE_FORTRAN},
    {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", LANGUAGE_OTHER},
    {"__pyx_pw_6pandas_5_libs_3lib_43map_infer", "pandas._libs.lib.map_infer"},
    {"__pyx_pw_5index_6Engine_3get_loc", "index.Engine.get_loc"},
    {"__pyx_pw_5index_6Engine_4name_1__get__", "index.Engine.name.__get__"},
    {"__pyx_fuse_0_1__pyx_f_4tree_8Splitter_node_split.isra.0", "tree.Splitter.node_split"},
    {"__pyx_pf_4tree_12build._omp_fn.0", "tree.build [OpenMP]"},
    {"_ZL22__pyx_f_4tree_sort_alli", "tree.sort_all", LANGUAGE_CXX},
    {"__pyx_f_99", "__pyx_f_99"},
    {"kernel.isra.0.constprop.1", "kernel"},
    {"memcpy@@GLIBC_2.14", "memcpy"},
    {"gmx_mp_send", "gmx_mp_send"},
    {"main.partition", "main.partition"},
    {"dgemm_", "dgemm_"},
    {"_Zebra", "_Zebra"},
};

TEST(symbols_become_readable)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buffer_free) struct buffer name = {0};
        enum language language = name_from_symbol(cases[i].symbol, &name);
        assert_string_equal(name.bytes, cases[i].name);
        assert_int_equal(language, cases[i].language);
    }
}

TEST(very_long_names_are_demangled)
{
    AUTO(buffer_free) struct buffer symbol = {0};
    AUTO(buffer_free) struct buffer name = {0};
    buffer_text(&symbol, "_Z6kernelI");
    for (int i = 0; i < 500; i++)
        buffer_text(&symbol, "4View");
    buffer_text(&symbol, "Evv");
    assert_int_equal(name_from_symbol(symbol.bytes, &name), LANGUAGE_CXX);
    assert_memory_equal(name.bytes, "kernel<View, View", 17);
}

TEST(template_arguments_can_be_dropped)
{
    AUTO(buffer_free) struct buffer name = {0};
    name_without_arguments("Grid<Cell<int>, 3>::operator<<", &name);
    assert_string_equal(name.bytes, "Grid::operator<<");
}

TEST(any_cut_of_a_symbol_has_a_name)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int length = 1; cases[i].symbol[length]; length++) {
            AUTO(buffer_free) struct buffer symbol = {0};
            AUTO(buffer_free) struct buffer name = {0};
            buffer_format(&symbol, "%.*s", length, cases[i].symbol);
            name_from_symbol(symbol.bytes, &name);
            if (!name.size)
                fail_msg("%s", symbol.bytes);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_become_readable),
        cmocka_unit_test(very_long_names_are_demangled),
        cmocka_unit_test(template_arguments_can_be_dropped),
        cmocka_unit_test(any_cut_of_a_symbol_has_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
