/* The kernels for doubles and for 16-bit weights, and the roundings to 16 bits, against plain arithmetic. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "kernels/dispatch/cpu.h"
#include "tensor/half.h"

/* ---- Products ---- */

static void set_number(tfc_number_type type, void *data, size_t i, float value) {
    if (type.size == sizeof(double))
        ((double *)data)[i] = value;
    else if (type.size == sizeof(float))
        ((float *)data)[i] = value;
    else
        ((uint16_t *)data)[i] = type.kind == TFC_NUMBER_FLOAT ? tfc_float_to_half(value) : tfc_float_to_bfloat16(value);
}

/* Small whole numbers, which every type holds, and which add up exactly in any order. */
static float element(size_t row, size_t column) {
    return (float)((row * 7 + column * column * 3 + row * column) % 23) - 11;
}

static tfc_matrix new_matrix(tfc_number_type type, size_t rows, size_t columns, bool is_transposed) {
    void *data = guarded_new(rows * columns * type.size);
    const tfc_matrix m = {data, rows, columns, is_transposed ? 1 : columns, is_transposed ? rows : 1};
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            set_number(type, data, i * m.row_stride + j * m.column_stride, element(i, j));
    return m;
}

static float rounded(tfc_float_op rounding, float x) {
    return rounding == TFC_F32_ROUND_TO_HALF ? tfc_half_to_float(tfc_float_to_half(x))
                                             : tfc_bfloat16_to_float(tfc_float_to_bfloat16(x));
}

static bool runs_here(const tfc_gemm_kernels *kernels) {
    return !kernels->feature || tfc_x86_has(kernels->feature);
}

static void check_sums(const tfc_gemm_kernels *kernels, const tfc_gemm *g) {
    for (size_t i = 0; i < g->m; i++) {
        for (size_t j = 0; j < g->n; j++) {
            double want = g->accumulates ? element(i, j) : 0;
            for (size_t k = 0; k < g->depth; k++)
                want += element(i, k) * element(k, j);
            if (g->addend)
                want = fmax(want + element(0, j) + element(i, j), g->steps.clamp.low);
            if (g->rounds)
                want = rounded(kernels->rounding, (float)want);
            const size_t at = i * g->n + j;
            const double got = kernels->c.size == sizeof(double) ? ((double *)g->c)[at] : ((float *)g->c)[at];
            if (got != want)
                fail_msg("%zu x %zu x %zu at (%zu, %zu): %g, not %g", g->m, g->depth, g->n, i, j, got, want);
        }
    }
}

static void check_product(const tfc_gemm_kernels *kernels, size_t m, size_t depth, size_t n) {
    const bool is_transposed = (m + n) % 2, has_steps = kernels->c.size == sizeof(float) && m % 3 == 0;
    const tfc_matrix a = new_matrix(kernels->a, m, depth, is_transposed),
                     b = new_matrix(kernels->b, depth, n, is_transposed);
    const tfc_matrix c = new_matrix(kernels->c, m, n, false), addend = new_matrix(kernels->c, m, n, false);
    const size_t a_bytes = m * depth * kernels->a.size, b_bytes = depth * n * kernels->b.size;
    const size_t packed_bytes = kernels->packed_bytes(depth, n);
    void *dense = guarded_new(a_bytes), *packed = guarded_new(packed_bytes), *unpacked = guarded_new(b_bytes);
    memset(packed, 0xff, packed_bytes); /* Padding that is left unwritten shows as NaN. */
    kernels->pack(&b, packed, 0, depth);
    kernels->unpack(&b, unpacked, packed, 0, depth);
    assert_memory_equal(unpacked, b.data, b_bytes);
    kernels->gather(&a, dense);
    const tfc_gemm g = {
        .m = m,
        .n = n,
        .depth = depth,
        .taps = 1,
        .a = dense,
        .a_stride = depth,
        .b = packed,
        .c = (void *)c.data,
        .c_stride = n,
        .accumulates = n % 3 == 0,
        .steps = has_steps ? (tfc_channel_steps){.bias = addend.data, .clamp = {-50, INFINITY}} : TFC_NO_STEPS,
        .addend = has_steps ? addend.data : NULL,
        .rounds = kernels->rounding != TFC_F32_NONE && depth % 2 == 1,
    };
    kernels->multiply(&g);
    check_sums(kernels, &g);
    guarded_free((void *)a.data, a_bytes);
    guarded_free((void *)b.data, b_bytes);
    guarded_free((void *)c.data, m * n * kernels->c.size);
    guarded_free((void *)addend.data, m * n * kernels->c.size);
    guarded_free(dense, a_bytes);
    guarded_free(packed, packed_bytes);
    guarded_free(unpacked, b_bytes);
}

static void every_record_multiplies_every_shape(void **state) {
    (void)state;
    static const size_t columns[] = {1, 3, 8, 16, 17, 32, 47, 49, 64, 65, 131}, depths[] = {1, 2, 17, 33, 64};
    for (size_t index = 0; test_isa(index); index++) {
        for (const tfc_gemm_kernels *const *each = test_isa(index)->products; *each; each++) {
            if (!runs_here(*each))
                continue;
            for (size_t m = 1; m <= 14; m++)
                for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
                    check_product(*each, m, depths[(m + i) % (sizeof depths / sizeof *depths)], columns[i]);
            check_product(*each, 9, 2 * TFC_GEMM_SLICE + 1, 69);
            check_product(*each, 3, TFC_GEMM_SLICE, 70);
            check_product(*each, 17, TFC_GEMM_SLICE + 1, 96);
            check_product(*each, 537, 5, 88);
            check_product(*each, 7, TFC_GEMM_SLICE, 1);
            check_product(*each, 7, TFC_GEMM_SLICE + 1, 1);
        }
    }
}

/* Each sum is zero, so that the result is the rounding of the bias. */
static void products_round_ties_and_extremes(void **state) {
    (void)state;
    static const float values[] = {257, 259, 2049, -2051, 65519, 65520, 3.4e38F, -INFINITY, NAN, 3e-8F, 1.00391F};
    enum { ROWS = 7, COLUMNS = 67 };
    static const float zeros[2 * TFC_GEMM_WIDEST_PANEL];
    float bias[COLUMNS], c[ROWS][COLUMNS];
    for (size_t j = 0; j < COLUMNS; j++)
        bias[j] = values[j % (sizeof values / sizeof *values)];
    bias[1] = (tfc_float_bits){.bits = INT32_MAX}.value;
    const tfc_gemm g = {ROWS,
                        COLUMNS,
                        .depth = 1,
                        .taps = 1,
                        .a = zeros,
                        .b = zeros,
                        .c = c,
                        .c_stride = COLUMNS,
                        .steps = {.bias = bias, .clamp = TFC_NO_CLAMP},
                        .rounds = true};
    for (size_t index = 0; test_isa(index); index++) {
        for (const tfc_gemm_kernels *const *each = test_isa(index)->products; *each; each++) {
            if (!runs_here(*each) || (*each)->rounding == TFC_F32_NONE)
                continue;
            (*each)->multiply(&g);
            for (size_t n = 0; n < (size_t)ROWS * COLUMNS; n++) {
                const float got = c[n / COLUMNS][n % COLUMNS], want = rounded((*each)->rounding, bias[n % COLUMNS]);
                if (isnan(want) ? !isnan(got) : got != want)
                    fail_msg("%s: %a became %a, not %a", test_isa(index)->name, bias[n % COLUMNS], got, want);
            }
        }
    }
}

static void check_repacking(const tfc_gemm_kernels *floats, const tfc_gemm_kernels *kernels, size_t rows, size_t n) {
    const tfc_matrix wide = new_matrix(floats->b, rows, n, false), narrow = new_matrix(kernels->b, rows, n, false);
    const size_t bytes = kernels->packed_bytes(rows, n), float_bytes = floats->packed_bytes(rows, n);
    void *got = guarded_new(float_bytes), *want = guarded_new(bytes);
    floats->pack(&wide, got, 0, rows);
    kernels->repack_floats(got, rows, n);
    kernels->pack(&narrow, want, 0, rows);
    assert_memory_equal(got, want, bytes);
    guarded_free((void *)wide.data, rows * n * floats->b.size);
    guarded_free((void *)narrow.data, rows * n * kernels->b.size);
    guarded_free(got, float_bytes);
    guarded_free(want, bytes);
}

static void packed_floats_are_repacked_in_place(void **state) {
    (void)state;
    for (size_t index = 0; test_isa(index); index++)
        for (const tfc_gemm_kernels *const *each = test_isa(index)->products; *each; each++)
            for (size_t n = 1; runs_here(*each) && (*each)->repack_floats && n < 150; n += 7)
                check_repacking(test_isa(index)->gemm, *each, n % 6 + 1, n);
}

/* ---- Functions of doubles ---- */

static long double reference(tfc_float_op op, long double x, long double y) {
    // clang-format off
    switch (op) {
    case TFC_F32_EXP:      return expl(x);
    case TFC_F32_EXPM1:    return expm1l(x);
    case TFC_F32_LOG:      return logl(x);
    case TFC_F32_LOG1P:    return log1pl(x);
    case TFC_F32_SIN:      return sinl(x);
    case TFC_F32_COS:      return cosl(x);
    case TFC_F32_TANH:     return tanhl(x);
    case TFC_F32_RELU:     return x < 0 ? 0 : x;
    case TFC_F32_ELU:      return x < 0 ? expm1l(x) : x;
    case TFC_F32_SIGMOID:  return 1 / (1 + expl(-x));
    case TFC_F32_SOFTPLUS: return x > 100 ? x : log1pl(expl(x));
    case TFC_F32_ATAN:     return atanl(x);
    case TFC_F32_ATAN2:    return atan2l(x, y);
    default:               fail_msg("op %d has no reference", op); return 0;
    }
    // clang-format on
}

static bool is_close(double got, double want) {
    if (isnan(want) || isinf(want))
        return isnan(want) ? isnan(got) : got == want;
    return signbit(got) == signbit(want) &&
           fabs(got - want) <= 2 * DBL_EPSILON * fabs(want) + (fabs(want) < DBL_MIN ? DBL_MIN : 0);
}

/* A swish and its slope are held against the steps that they stand for. */
static void check_sloped_loops(const tfc_isa *isa, size_t n, const double *x, double *y, double *slope) {
    isa->sloped_loops[TFC_SLOPED_SOFTPLUS](n, x, y, slope);
    for (size_t i = 0; i < n; i++)
        if (!is_close(y[i], (double)reference(TFC_F32_SOFTPLUS, x[i], 0)) ||
            !is_close(slope[i], (double)reference(TFC_F32_SIGMOID, x[i], 0)))
            fail_msg("%s, softplus of %.17g: %.17g and %.17g", isa->name, x[i], y[i], slope[i]);
    double *sigmoids = guarded_new(n * sizeof *x);
    isa->double_loops[TFC_F32_SIGMOID](n, (const void *[]){x}, sigmoids);
    memcpy(y, x, n * sizeof *x);
    isa->sloped_loops[TFC_SLOPED_SWISH](n, y, y, slope);
    for (size_t i = 0; i < n; i++) {
        const double s = sigmoids[i];
        if (!is_close(y[i], x[i] * s) || !is_close(slope[i], s * fma(x[i], 1 - s, 1)))
            fail_msg("%s, swish of %.17g: %.17g and %.17g", isa->name, x[i], y[i], slope[i]);
    }
    guarded_free(sigmoids, n * sizeof *x);
}

static void check_double_loops(size_t n, double (*draw)(uint32_t *seed)) {
    uint32_t seed = (uint32_t)n;
    double *x = guarded_new(n * sizeof *x), *y = guarded_new(n * sizeof *y), *out = guarded_new(n * sizeof *out);
    for (size_t i = 0; i < n; i++) {
        x[i] = draw(&seed);
        y[i] = draw(&seed);
    }
    for (size_t index = 0; test_isa(index); index++) {
        const tfc_isa *isa = test_isa(index);
        for (tfc_float_op op = 0; isa->double_loops && op < TFC_F32_COUNT; op++) {
            if (!isa->double_loops[op])
                continue;
            isa->double_loops[op](n, (const void *[]){x, y}, out);
            for (size_t i = 0; i < n; i++)
                if (!is_close(out[i], (double)reference(op, x[i], y[i])))
                    fail_msg("%s, op %d of %.17g: %.17g, not %.17Lg", isa->name, op, x[i], out[i],
                             reference(op, x[i], y[i]));
        }
    }
    for (size_t index = 0; test_isa(index); index++)
        if (test_isa(index)->sloped_loops)
            check_sloped_loops(test_isa(index), n, x, y, out);
    guarded_free(x, n * sizeof *x);
    guarded_free(y, n * sizeof *y);
    guarded_free(out, n * sizeof *out);
}

static double moderate(uint32_t *seed) {
    const double leading = test_random(seed);
    return 4 * (leading + 0x1p-23 / 3 * test_random(seed));
}

static double of_any_size(uint32_t *seed) {
    const double fraction = moderate(seed), size = test_random(seed);
    return ldexp(fraction, (int)(1000 * pow(size, 5)));
}

static double near_quarter_turns(uint32_t *seed) {
    return M_PI_2 * rint(1e7 * pow(test_random(seed), 3));
}

static double special(uint32_t *seed) {
    static const double values[] = {NAN,      INFINITY, -INFINITY, 0,      -0.0,   1,      -1,   DBL_MAX,
                                    -DBL_MAX, DBL_MIN,  1e-320,    709.78, 709.79, -708.3, -745, -1e-17};
    return values[(size_t)(8 * (test_random(seed) + 1))];
}

static void doubles_are_accurate_at_every_length_and_size(void **state) {
    (void)state;
    for (size_t n = 0; n <= 41; n++)
        check_double_loops(n, moderate);
    check_double_loops(10000, moderate);
    check_double_loops(10000, of_any_size);
    check_double_loops(1000, near_quarter_turns);
    check_double_loops(1000, special);
}

/* ---- Roundings ---- */

/* Every pattern of the upper 20 bits, which takes in each tie of both types, with the floats on either side of it. */
static void roundings_agree_with_conversions(void **state) {
    (void)state;
    enum { COUNT = 3 << 20 };
    float *x = guarded_new(COUNT * sizeof *x), *y = guarded_new(COUNT * sizeof *y);
    for (uint32_t i = 0; i < COUNT; i++)
        x[i] = (tfc_float_bits){.bits = (i / 3 << 12) + i % 3 - 1}.value;
    for (size_t index = 0; test_isa(index); index++) {
        for (int is_half = 0; is_half < 2; is_half++) {
            const tfc_float_op op = is_half ? TFC_F32_ROUND_TO_HALF : TFC_F32_ROUND_TO_BFLOAT16;
            tfc_activate(test_isa(index)->elementwise, (tfc_activation){op}, COUNT, x, y);
            for (size_t i = 0; i < COUNT; i++) {
                const float want = rounded(op, x[i]);
                if (isnan(want) ? !isnan(y[i]) : (tfc_float_bits){want}.bits != (tfc_float_bits){y[i]}.bits)
                    fail_msg("%s, op %d of %a: %a, not %a", test_isa(index)->name, op, x[i], y[i], want);
            }
        }
    }
    guarded_free(x, COUNT * sizeof *x);
    guarded_free(y, COUNT * sizeof *y);
}

static float awkward(uint32_t *seed) {
    static const float values[] = {NAN, INFINITY, -INFINITY, -0.0F, 257, 2049, 65520, 1e-40F};
    const float x = test_random(seed);
    return x < 0.8F ? 9 * test_random(seed) : values[(size_t)(4 * (test_random(seed) + 1))];
}

static void check_rounded_steps(const tfc_isa *isa, size_t n, unsigned choices) {
    const size_t bytes = n * sizeof(float);
    float *x = guarded_new(bytes), *y = guarded_new(bytes), *scale = guarded_new(bytes), *offset = guarded_new(bytes);
    uint32_t seed = choices;
    for (size_t i = 0; i < n; i++) {
        y[i] = x[i] = awkward(&seed);
        scale[i] = awkward(&seed);
        offset[i] = awkward(&seed);
    }
    const tfc_rounded_steps steps = {choices & 1 ? TFC_F32_ROUND_TO_HALF : TFC_F32_ROUND_TO_BFLOAT16, choices & 2,
                                     choices & 4 ? scale : NULL, choices & 8 ? offset : NULL,
                                     choices & 16 ? (tfc_clamp){0, 6} : TFC_NO_CLAMP};
    isa->take_rounded_steps(n, &steps, y);
    for (size_t i = 0; i < n; i++) {
        float want = steps.rounds_first ? rounded(steps.rounding, x[i]) : x[i];
        want = steps.scale ? want * scale[i] : want;
        want = rounded(steps.rounding, steps.offset ? want + offset[i] : want);
        if (isnan(want) ? !isnan(y[i]) : y[i] != fminf(fmaxf(want, steps.clamp.low), steps.clamp.high))
            fail_msg("%s, steps %u on %a, %a and %a: %a", isa->name, choices, x[i], scale[i], offset[i], y[i]);
    }
    guarded_free(x, bytes);
    guarded_free(y, bytes);
    guarded_free(scale, bytes);
    guarded_free(offset, bytes);
}

static void rounded_steps_keep_every_bit(void **state) {
    (void)state;
    for (size_t index = 0; test_isa(index); index++)
        for (size_t n = 0; test_isa(index)->take_rounded_steps && n < 150; n++)
            for (unsigned choices = 0; choices < 32; choices++)
                check_rounded_steps(test_isa(index), n, choices);
}

static void check_softmax_to_bfloats(const tfc_normalization_kernels *kernels, size_t rows, size_t n) {
    const size_t bytes = rows * n * sizeof(float);
    float *x = guarded_new(bytes), *want = guarded_new(bytes);
    uint32_t seed = (uint32_t)n;
    for (size_t i = 0; i < rows * n; i++)
        x[i] = i % 7 == 3 ? -INFINITY : 9 * test_random(&seed);
    kernels->softmax(rows, n, 0.3F, x, want);
    kernels->softmax_to_bfloats(rows, n, 0.3F, x);
    for (size_t i = 0; i < rows * n; i++) {
        uint16_t got;
        memcpy(&got, (const char *)(x + i / n * n) + i % n * sizeof got, sizeof got);
        assert_int_equal(got, tfc_float_to_bfloat16(want[i]));
    }
    guarded_free(x, bytes);
    guarded_free(want, bytes);
}

static void a_softmax_rounds_and_packs_its_results(void **state) {
    (void)state;
    for (size_t index = 0; test_isa(index) && tfc_x86_has(TFC_X86_AVX512_BF16); index++) {
        const tfc_normalization_kernels *kernels = test_isa(index)->normalization;
        for (size_t n = 16; kernels->softmax_to_bfloats && n <= TFC_SOFTMAX_SHORT_ROW; n += 16)
            check_softmax_to_bfloats(kernels, 3 + n % 19, n);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_multiplies_every_shape),
        cmocka_unit_test(products_round_ties_and_extremes),
        cmocka_unit_test(packed_floats_are_repacked_in_place),
        cmocka_unit_test(doubles_are_accurate_at_every_length_and_size),
        cmocka_unit_test(roundings_agree_with_conversions),
        cmocka_unit_test(rounded_steps_keep_every_bit),
        cmocka_unit_test(a_softmax_rounds_and_packs_its_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
