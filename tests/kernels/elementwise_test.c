/* The element-wise float loops of each instruction set, against the C library in double precision. */
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "harness.h"
#include "tensor/half.h"

static const float slope = 0.25F;

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static double greater(double x, double y) {
    return isnan(x) || x > y ? x : y;
}

static double lesser(double x, double y) {
    return -greater(-x, -y);
}

static double reference(tfc_float_op op, double x, double y, double z) {
    // clang-format off
    switch (op) {
    case TFC_F32_ABS:          return fabs(x);
    case TFC_F32_NEG:          return -x;
    case TFC_F32_SIGN:         return x > 0 ? 1 : x < 0 ? -1 : x;
    case TFC_F32_SQUARE:       return x * x;
    case TFC_F32_RECIPROCAL:   return 1 / x;
    case TFC_F32_SQRT:         return sqrt(x);
    case TFC_F32_RSQRT:        return 1 / sqrt(x);
    case TFC_F32_FLOOR:        return floor(x);
    case TFC_F32_CEIL:         return ceil(x);
    case TFC_F32_ROUND:        return rint(x);
    case TFC_F32_ROUND_TO_HALF:     return tfc_half_to_float(tfc_float_to_half((float)x));
    case TFC_F32_ROUND_TO_BFLOAT16: return tfc_bfloat16_to_float(tfc_float_to_bfloat16((float)x));
    case TFC_F32_EXP:          return exp(x);
    case TFC_F32_EXPM1:        return expm1(x);
    case TFC_F32_LOG:          return log(x);
    case TFC_F32_LOG1P:        return log1p(x);
    case TFC_F32_SIN:          return sin(x);
    case TFC_F32_COS:          return cos(x);
    case TFC_F32_TAN:          return tan(x);
    case TFC_F32_ATAN:         return atan(x);
    case TFC_F32_TANH:         return tanh(x);
    case TFC_F32_ERF:          return erf(x);
    case TFC_F32_ERFC:         return erfc(x);
    case TFC_F32_RELU:         return greater(x, 0);
    case TFC_F32_RELU6:        return lesser(greater(x, 0), 6);
    case TFC_F32_LEAKY_RELU:   return x > 0 ? x : x * slope;
    case TFC_F32_ELU:          return x < 0 ? expm1(x) : x;
    case TFC_F32_SELU:         return 1.0507009873554805 * (x < 0 ? 1.6732632423543772 * expm1(x) : x);
    case TFC_F32_SIGMOID:      return sigmoid(x);
    case TFC_F32_SOFTPLUS:     return x > 100 ? x : log1p(exp(x));
    case TFC_F32_SOFTSIGN:     return x / (1 + fabs(x));
    case TFC_F32_SWISH:        return x * sigmoid(x);
    case TFC_F32_HARD_SIGMOID: return lesser(greater(x + 3, 0), 6) / 6;
    case TFC_F32_HARD_SWISH:   return x * lesser(greater(x + 3, 0), 6) / 6;
    case TFC_F32_GELU_TO_HALF:
    case TFC_F32_GELU_TO_BFLOAT16:
    case TFC_F32_GELU:         return x * erfc(-x / sqrt(2)) / 2;
    case TFC_F32_GELU_TANH:    return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
    case TFC_F32_ADD:          return x + y;
    case TFC_F32_SUB:          return x - y;
    case TFC_F32_MUL:          return x * y;
    case TFC_F32_DIV:          return x / y;
    case TFC_F32_MIN:          return lesser(x, y);
    case TFC_F32_MAX:          return greater(x, y);
    case TFC_F32_SQUARED_DIFFERENCE: return (x - y) * (x - y);
    case TFC_F32_FLOOR_DIV:    return floorf((float)(x / y));
    case TFC_F32_ATAN2:        return atan2(x, y);
    case TFC_F32_CLIP:         return greater(lesser(x, z), y);
    case TFC_F32_MUL_ADD:      return (float)(x * y) + z;
    default:                   fail_msg("op %d has no reference", op); return 0;
    }
    // clang-format on
}

/* Most are accurate relative to their result, down to where floats run out. */
static double absolute_error(tfc_float_op op) {
    if (op == TFC_F32_GELU_TANH)
        return 3e-7;
    if (op == TFC_F32_GELU_TO_HALF)
        return 0x1p-25;
    return op == TFC_F32_SIN || op == TFC_F32_COS ? 1e-10 : 200 * (double)FLT_MIN;
}

/* An exponential magnifies the rounding of its exponent, where that is a product. */
static double relative_error(tfc_float_op op, double x) {
    const double rough = x >= 0 ? 5e-5 : (x > -4.6 ? 1.5e-4 : 7e-4) * (1 + fmin(x * x, 60));
    if (op == TFC_F32_GELU_TO_HALF || op == TFC_F32_GELU_TO_BFLOAT16)
        return rough + (op == TFC_F32_GELU_TO_HALF ? 0x1p-11 : 0x1p-8);
    if (op == TFC_F32_GELU && x < 0)
        return 1e-6 + 1.2e-7 * fmin(x * x, 200);
    return 1e-6 + (op == TFC_F32_ERFC && x > 0 ? 6e-8 * fmin(x * x, 100) : 0);
}

static void check_loop(const tfc_isa *isa, tfc_float_op op, size_t n, float *const in[3], float *out) {
    isa->elementwise->loops[op](n, (const void *[]){in[0], op == TFC_F32_LEAKY_RELU ? &slope : in[1], in[2]}, out);
    for (size_t i = 0; i < n; i++) {
        float want = (float)reference(op, in[0][i], in[1][i], in[2][i]);
        if (op == TFC_F32_GELU_TO_HALF || op == TFC_F32_GELU_TO_BFLOAT16) {
            const tfc_float_op rounding =
                op == TFC_F32_GELU_TO_HALF ? TFC_F32_ROUND_TO_HALF : TFC_F32_ROUND_TO_BFLOAT16;
            assert_true(isnan(out[i]) || reference(rounding, out[i], 0, 0) == out[i]);
            want = isinf(reference(rounding, want, 0, 0)) ? INFINITY : want;
        }
        const double allowed = relative_error(op, in[0][i]) * fabsf(want) + absolute_error(op);
        if (isfinite(want) ? !(fabs((double)out[i] - want) <= allowed) : isnan(want) ? !isnan(out[i]) : out[i] != want)
            fail_msg("%s, op %d of %.9g, %g, %g: %.9g, not %.9g", isa->name, op, in[0][i], in[1][i], in[2][i], out[i],
                     want);
    }
}

static void check_all_loops(size_t n, float (*draw)(uint32_t *seed)) {
    uint32_t seed = (uint32_t)n;
    float *buffers[4];
    for (int b = 0; b < 4; b++) {
        buffers[b] = guarded_new(n * sizeof(float));
        for (size_t i = 0; i < n; i++)
            buffers[b][i] = draw(&seed);
    }
    for (size_t index = 0; test_isa(index); index++)
        for (tfc_float_op op = TFC_F32_NONE + 1; op < TFC_F32_COUNT; op++)
            check_loop(test_isa(index), op, n, buffers, buffers[3]);
    for (int b = 0; b < 4; b++)
        guarded_free(buffers[b], n * sizeof(float));
}

static float moderate(uint32_t *seed) {
    return 12 * test_random(seed);
}

static float of_any_size(uint32_t *seed) {
    const float fraction = test_random(seed);
    return ldexpf(fraction, (int)(20 * test_random(seed)));
}

static float special(uint32_t *seed) {
    static const float values[] = {NAN,      INFINITY, -INFINITY, 0,     -0.0F, 1,      -1,   FLT_MAX,
                                   -FLT_MAX, FLT_MIN,  1e-40F,    88.7F, 88.8F, -87.3F, -104, 8192};
    return values[(size_t)(8 * (test_random(seed) + 1))];
}

static void every_length_stays_in_bounds(void **state) {
    (void)state;
    for (size_t n = 0; n <= 49; n++)
        check_all_loops(n, moderate);
}

static void is_accurate_over_the_range(void **state) {
    (void)state;
    check_all_loops(20000, moderate);
    check_all_loops(20000, of_any_size);
}

static void handles_extremes_and_nan(void **state) {
    (void)state;
    check_all_loops(2000, special);
}

static void repeats_each_element(void **state) {
    (void)state;
    const uint32_t from[] = {1, 0x7fa00001, UINT32_MAX};
    for (size_t index = 0; test_isa(index); index++)
        for (size_t times = 1; times <= 35; times++) {
            uint32_t *to = guarded_new(times * sizeof from);
            test_isa(index)->elementwise->repeat(3, times, from, to);
            for (size_t i = 0; i < 3 * times; i++)
                assert_int_equal(to[i], from[i / times]);
            guarded_free(to, times * sizeof from);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_stays_in_bounds),
        cmocka_unit_test(is_accurate_over_the_range),
        cmocka_unit_test(handles_extremes_and_nan),
        cmocka_unit_test(repeats_each_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
