/* Our reading of the CPU's features, against the compiler's. */
#include "harness.h"
#include "kernels/dispatch/cpu.h"

static void agrees_with_the_compiler(void **state) {
    (void)state;
#ifdef __x86_64__
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    assert_int_equal(tfc_x86_has(TFC_X86_SSE42), __builtin_cpu_supports("sse4.2") != 0);
    assert_int_equal(tfc_x86_has(TFC_X86_AVX2), avx2);
    assert_int_equal(tfc_x86_has(TFC_X86_AVX512), avx512);
#else
    assert_false(tfc_x86_has(TFC_X86_SSE42));
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_compiler)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
