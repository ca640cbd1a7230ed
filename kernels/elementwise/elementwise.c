/* One loop for each float function, made by specialising `map`. */
#include "kernels/elementwise/elementwise.h"

#include "kernels/kept.h"
#include "kernels/vec/halves.h"
#include "kernels/vec/math.h"
#include "kernels/vec/rough_gelu.h"

VEC_INLINE vf32 where_negative(vf32 x, vf32 negative, vf32 otherwise) {
    return vf32_select(vf32_less(x, vf32_zero()), negative, otherwise);
}

VEC_INLINE vf32 where_positive(vf32 x, vf32 positive, vf32 otherwise) {
    return vf32_select(vf32_greater(x, vf32_zero()), positive, otherwise);
}

VEC_INLINE vf32 relu6(vf32 x) {
    return vf32_clamp(x, vf32_zero(), vf32_splat(6));
}

/* With a constant `op`, only its own line is left. */
VEC_INLINE vf32 evaluate(tfc_float_op op, vf32 x, vf32 y, vf32 z) {
    // clang-format off
    switch (op) {
    case TFC_F32_ABS:          return vf32_abs(x);
    case TFC_F32_NEG:          return -x;
    case TFC_F32_SIGN:         return where_positive(x, vf32_splat(1), where_negative(x, vf32_splat(-1), x + 0));
    case TFC_F32_SQUARE:       return x * x;
    case TFC_F32_RECIPROCAL:   return 1 / x;
    case TFC_F32_SQRT:         return vf32_sqrt(x);
    case TFC_F32_RSQRT:        return 1 / vf32_sqrt(x);
    case TFC_F32_FLOOR:        return vf32_floor(x);
    case TFC_F32_CEIL:         return vf32_ceil(x);
    case TFC_F32_ROUND:        return vf32_round(x);
    case TFC_F32_ROUND_TO_HALF:     return vf32_round_to_half(x);
    case TFC_F32_ROUND_TO_BFLOAT16: return vf32_round_to_bfloat16(x);
    case TFC_F32_EXP:          return vf32_exp(x);
    case TFC_F32_EXPM1:        return vf32_expm1(x);
    case TFC_F32_LOG:          return vf32_log(x);
    case TFC_F32_LOG1P:        return vf32_log1p(x);
    case TFC_F32_SIN:          return vf32_shifted_sine(x, 0);
    case TFC_F32_COS:          return vf32_shifted_sine(x, 1);
    case TFC_F32_TAN:          return vf32_shifted_sine(x, 0) / vf32_shifted_sine(x, 1);
    case TFC_F32_ATAN:         return vf32_atan2(x, vf32_splat(1));
    case TFC_F32_TANH:         return vf32_tanh(x);
    case TFC_F32_ERF:          return vf32_erf(x);
    case TFC_F32_ERFC:         return vf32_erfc(x);

    case TFC_F32_RELU:         return vf32_max(vf32_zero(), x);
    case TFC_F32_RELU6:        return relu6(x);
    case TFC_F32_LEAKY_RELU:   return where_positive(x, x, x * y);
    case TFC_F32_ELU:          return where_negative(x, vf32_expm1_bounded(x), x);
    case TFC_F32_SELU:         return where_negative(x, vf32_expm1_bounded(x) * (float)TFC_SELU_SCALED_ALPHA,
                                                     x * (float)TFC_SELU_SCALE);
    case TFC_F32_SIGMOID:      return 1 / vf32_inverse_sigmoid(x);
    case TFC_F32_SOFTPLUS:     return vf32_max(vf32_zero(), x) + vf32_log1p(vf32_exp(-vf32_abs(x)));
    case TFC_F32_SOFTSIGN:     return x / (vf32_abs(x) + 1);
    case TFC_F32_SWISH:        return x / vf32_inverse_sigmoid(x);
    case TFC_F32_HARD_SIGMOID: return relu6(x + 3) * (1.0F / 6);
    case TFC_F32_HARD_SWISH:   return relu6(x + 3) * (1.0F / 6) * x;
    case TFC_F32_GELU:         return vf32_gelu(x);
    case TFC_F32_GELU_TO_HALF:     return vf32_round_to_half(vf32_rough_gelu(x));
    case TFC_F32_GELU_TO_BFLOAT16: return vf32_round_to_bfloat16(vf32_rough_gelu(x));
    /* (1 + tanh u) / 2 is the sigmoid of 2 u, where u = sqrt(2 / pi) (x + 0.044715 x^3). */
    case TFC_F32_GELU_TANH:    return x / vf32_inverse_sigmoid(x * (x * x * 0.0713548163F + 1.59576912F));

    case TFC_F32_ADD:          return x + y;
    case TFC_F32_SUB:          return x - y;
    case TFC_F32_MUL:          return x * y;
    case TFC_F32_DIV:          return x / y;
    case TFC_F32_MIN:          return vf32_minimum(x, y);
    case TFC_F32_MAX:          return vf32_maximum(x, y);
    case TFC_F32_SQUARED_DIFFERENCE: return (x - y) * (x - y);
    case TFC_F32_FLOOR_DIV:    return vf32_floor(x / y);
    case TFC_F32_ATAN2:        return vf32_atan2(x, y);
    case TFC_F32_CLIP:         return vf32_maximum(vf32_minimum(x, z), y);
    case TFC_F32_MUL_ADD:      return x * y + z;
    default:                   return x;
    }
    // clang-format on
}

/* Loads that the function ignores are dropped. */
VEC_INLINE void map(tfc_float_op op, int arity, size_t n, const void *const in[], float *out) {
    const float *x = in[0], *y = in[arity > 1 ? 1 : 0], *z = in[arity - 1];
    const vf32 parameter = op == TFC_F32_LEAKY_RELU ? vf32_splat(*(const float *)in[1]) : vf32_zero();
    size_t i = 0;
    for (; i + VF32_LANES <= n; i += VF32_LANES)
        vf32_store(out + i, evaluate(op, vf32_load(x + i), arity > 1 ? vf32_load(y + i) : parameter, vf32_load(z + i)));
    if (i < n) {
        const size_t rest = n - i;
        const vf32 second = arity > 1 ? vf32_load_first(y + i, rest) : parameter;
        vf32_store_first(out + i, evaluate(op, vf32_load_first(x + i, rest), second, vf32_load_first(z + i, rest)),
                         rest);
    }
}

#define DEFINE_LOOP(name, arity)                                                                                       \
    static void loop_##name(size_t n, const void *const in[], void *out) {                                             \
        map(TFC_F32_##name, arity, n, in, out);                                                                        \
    }
TFC_FLOAT_OPS(DEFINE_LOOP)

/* A run's last store spills into the next run, which then overwrites it. Wide stores that do so are slow, so short runs
 * are written four elements at a time. */
static void repeat(size_t count, size_t times, const void *from, void *to) {
    const size_t total = count * times;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, (const int32_t *)from + i, sizeof bits);
        size_t at = i * times;
        const size_t end = at + times;
        for (; at + VF32_LANES <= end; at += VF32_LANES)
            vi32_store((int32_t *)to + at, vi32_splat(bits));
        for (; at < end && at + 4 <= total; at += 4)
            memcpy((int32_t *)to + at, (const int32_t[]){bits, bits, bits, bits}, 4 * sizeof bits);
        VEC_NO_UNROLL
        for (; at < end; at++)
            memcpy((int32_t *)to + at, &bits, sizeof bits);
    }
}

#define LIST_LOOP(name, arity) [TFC_F32_##name] = TFC_IF_KEPT(TFC_F32_##name, loop_##name),
const tfc_elementwise_kernels ISA(tfc_elementwise) = {.loops = {TFC_FLOAT_OPS(LIST_LOOP)}, .repeat = repeat};
