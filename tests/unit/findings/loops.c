#include "analysis/findings/loops/loop_code.h"
#include "analysis/findings/loops/loop_text.h"
#include "core/alloc.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

// From instructions with ";" between them. The jump back is added.
static struct loop_shape shape_on(uint32_t machine, const char *listing)
{
    AUTO(text_free) char *text = text_format("%s;%s 0x10", listing, machine == EM_AARCH64 ? "b.ne" : "jne");
    AUTO(vec_free) instruction_list code = {0};
    for (char *rest = text, *line; (line = strsep(&rest, ";"));) {
        struct instruction instruction = {.machine = machine, .uses_memory = strchr(line, '[') != NULL};
        (void)snprintf(instruction.mnemonic, sizeof instruction.mnemonic, "%s", strsep(&line, " "));
        (void)snprintf(instruction.operands, sizeof instruction.operands, "%s", line);
        VEC_PUSH(&code, instruction);
    }
    return loop_shape_of(code.items, code.items + code.count - 1);
}

static struct loop_shape shape_of(const char *listing)
{
    return shape_on(EM_X86_64, listing);
}

TEST(aarch64_loops_have_their_shapes)
{
    static const struct {
        const char *listing;
        bool is_dense, strides;
        enum dependence dependence;
    } loops[] = {
        {"ldr d0, [x1, x3, lsl #3];fmul d0, d0, d1;str d0, [x0, x3, lsl #3];add x3, x3, #1;cmp x2, x3", true},
        {"ldr d1, [x0], #8;fadd d0, d0, d1", true, false, DEPENDENCE_REDUCTION},
        {"ldp d1, d2, [x0, #0x10]!;fmadd d0, d1, d2, d0", true, false, DEPENDENCE_REDUCTION},
        {"ldr d1, [x0], #8;fmadd d0, d0, d2, d1", true, false, DEPENDENCE_RECURRENCE},
        {"ldr d1, [x0];fadd d0, d0, d1;str d0, [x0], #8", true, false, DEPENDENCE_RECURRENCE},
        {"ldur d0, [x0, #-8];fmul d0, d0, d1;str d0, [x0], #8", true, false, DEPENDENCE_RECURRENCE},
        {"fmov d0, d2;fmov d2, d1;ldr d1, [x1], #8;fadd d0, d0, d1;str d0, [x0], #8", true},
        {"ldr d1, [x0];add x0, x0, x4;fadd d0, d0, d1", false, true, DEPENDENCE_REDUCTION},
        {"ldr s1, [x0];add x0, x0, #1, lsl #12;str s1, [x1], #4", false, true},
        {"ld1 {v0.2d, v1.2d, v2.2d, v3.2d}, [x0], x4", false, false},
        {"ld1d {z0.d}, p0/z, [x0, z1.d, lsl #3];add x0, x0, x4", false, true},
        {"ldrsw x2, [x1], #4;ldr d1, [x0, x2, lsl #3];str d1, [x3], #8", false, false},
    };
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        struct loop_shape shape = shape_on(EM_AARCH64, loops[i].listing);
        if (shape.is_dense != loops[i].is_dense || shape.strides != loops[i].strides ||
            shape.dependence != loops[i].dependence)
            fail_msg("%s", loops[i].listing);
    }
}

// Whatever a damaged profile holds.
TEST(any_code_is_read_within_bounds)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        uint64_t bytes[4] = {random_next(&seed), random_next(&seed), random_next(&seed), random_next(&seed)};
        AUTO(vec_free) instruction_list code = {0};
        assert_null(instructions_decode(round % 4 ? EM_AARCH64 : EM_X86_64, 0, bytes, sizeof bytes, &code));
        struct loop_shape shape = loop_shape_of(code.items, code.items + code.count - 1);
        assert_false(shape.is_dense && shape.strides);
    }
}

TEST(only_a_part_of_a_line_at_a_distance_is_a_stride)
{
    assert_true(shape_of("addsd xmm0, qword ptr [rax];add rax, r9").strides);
    assert_true(shape_of("addsd xmm0, qword ptr [rdi + rax*8];add rax, 0x100").strides);
    assert_false(shape_of("addsd xmm0, qword ptr [rdi + rax*8];add rax, 1").strides);
    assert_false(shape_of("vaddpd zmm0, zmm0, zmmword ptr [rax];add rax, r9").strides);
    assert_false(shape_of("mov rax, qword ptr [rax + 8];add rax, r9").strides);
}

TEST(a_gather_is_not_dense)
{
    assert_true(shape_of("addsd xmm0, qword ptr [rdi + rax*8];inc rax").is_dense);
    assert_false(
        shape_of("movsxd rdx, dword ptr [rsi + rax*4];addsd xmm0, qword ptr [rdi + rdx*8];inc rax").is_dense);
    assert_false(shape_of("addsd xmm0, qword ptr [rax];add rax, 0x38").is_dense);
}

TEST(sums_are_told_from_recurrences)
{
    static const struct {
        const char *listing;
        enum dependence dependence;
    } loops[] = {
        {"movsd xmm0, qword ptr [rax];mulsd xmm0, xmm1;movsd qword ptr [rax], xmm0;add rax, 8",
         DEPENDENCE_NONE},
        {"pxor xmm0, xmm0;cvtsi2sd xmm0, eax;movsd qword ptr [rdi + rax*8], xmm0;inc rax", DEPENDENCE_NONE},
        {"movapd xmm0, xmm2;movapd xmm2, xmm1;movsd xmm1, qword ptr [rdx + rax*8];addsd xmm0, xmm1;"
         "movsd qword ptr [rsi + rax*8], xmm0;inc rax",
         DEPENDENCE_NONE},
        {"movsd xmm0, qword ptr [rax];addsd xmm0, xmm1;movapd xmm1, xmm0;movsd qword ptr [rax], xmm0;add "
         "rax, 8",
         DEPENDENCE_RECURRENCE},
        {"vfmadd231sd xmm0, xmm1, qword ptr [rax];add rax, 8", DEPENDENCE_REDUCTION},
        {"addsd xmm0, qword ptr [rax];movsd qword ptr [rdx], xmm0;add rax, 8", DEPENDENCE_REDUCTION},
        {"addsd xmm0, qword ptr [rax];movsd qword ptr [rax], xmm0;add rax, 8", DEPENDENCE_RECURRENCE},
        {"vfmadd213sd xmm0, xmm1, qword ptr [rax];add rax, 8", DEPENDENCE_RECURRENCE},
        {"movsd xmm0, qword ptr [rax - 8];mulsd xmm0, xmm1;movsd qword ptr [rax], xmm0;add rax, 8",
         DEPENDENCE_RECURRENCE},
    };
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        assert_int_equal(shape_of(loops[i].listing).dependence, loops[i].dependence);
}

TEST(the_source_must_confirm_a_stride)
{
    static const struct {
        const char *header, *statement;
        bool confirms;
    } loops[] = {
        {"for (int k = 0; k < n; k++)", "c += b[k][j];", true},
        {"for (size_t k=0; k<a.size(); ++k) {", "c += b[n*k + j];", true},
        {"do J = 1, size(a, 2)", "s = s + a(i, j)", true},
        {"for (int k = 0; k < n; k++)", "c += b[kk * n + k];", false},
        {"for (int k = kk; k < kk + 32; k++)", "c += b[k][j];", false},
        {"for (int k = 0; k < 32; k++)", "c += b[k][j];", false},
        {"for (int k = 0; k < TILE; k++)", "c += b[k][j];", false},
        {"for (int k = 0; k < n; k += step)", "c += b[k][j];", false},
        {"do j = 1, n, 2", "s = s + a(i, j)", false},
        {"for (auto &p : particles)", "e += p.m * p.v;", false},
    };
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        assert_int_equal(loop_steps_through_rows(loops[i].header, loops[i].statement), loops[i].confirms);
}

TEST(work_in_a_builtin_is_not_the_loops)
{
    assert_true(line_calls_bulk_builtin("    ordered = sorted(data)"));
    assert_true(line_calls_bulk_builtin("data.sort()\nfor x in data:"));
    assert_true(line_calls_bulk_builtin("top = max(scale(data, 2))"));
    assert_true(line_calls_bulk_builtin("if name not in seen:"));
    assert_false(line_calls_bulk_builtin("x += v * dt  # in metres"));
    assert_false(line_calls_bulk_builtin("top = max(top, x)"));
    assert_false(line_calls_bulk_builtin("total = sum(x * x for x in data)"));
    assert_false(line_calls_bulk_builtin("total += np.sum(rows[i])"));
    assert_false(line_calls_bulk_builtin("sum += x\nsorted(data)"));
}

TEST(a_lag_shows_in_the_source)
{
    assert_true(line_reads_earlier_element("    p[i] = p[i - lag] * 0.5 + 1;"));
    assert_true(line_reads_earlier_element("a[i][j] += c * a[i][j-d];"));
    assert_true(line_reads_earlier_element("y(i) = x(i) - f * y(i-m)"));
    assert_false(line_reads_earlier_element("a[i][j] = a[i][j] - f * a[k][j];"));
    assert_false(line_reads_earlier_element("p[i] = up[i - 1];\np[i - 1] = 0;"));
    assert_false(line_reads_earlier_element("sum += p[i - 1];"));
    assert_false(line_reads_earlier_element(""));
}

TEST(any_text_is_read_within_its_line)
{
    static const char letters[] = "k =0(),<+*[]\n;";
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char header[24] = {0}, statement[12] = {0};
        for (size_t i = 0; i + 1 < sizeof header; i++)
            header[i] = statement[i % (sizeof statement - 1)] =
                letters[random_next(&seed) % (sizeof letters - 1)];
        bool confirms = loop_steps_through_rows(header, statement);
        header[strcspn(header, "\n")] = statement[strcspn(statement, "\n")] = 0;
        assert_int_equal(loop_steps_through_rows(header, statement), confirms);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_part_of_a_line_at_a_distance_is_a_stride),
        cmocka_unit_test(aarch64_loops_have_their_shapes),
        cmocka_unit_test(any_code_is_read_within_bounds),
        cmocka_unit_test(a_gather_is_not_dense),
        cmocka_unit_test(sums_are_told_from_recurrences),
        cmocka_unit_test(the_source_must_confirm_a_stride),
        cmocka_unit_test(work_in_a_builtin_is_not_the_loops),
        cmocka_unit_test(a_lag_shows_in_the_source),
        cmocka_unit_test(any_text_is_read_within_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
