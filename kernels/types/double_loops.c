/* Element-wise functions of doubles, made by specialising `map`. */
#include "kernels/types/types.h"

#ifdef HAS_TYPE_KERNELS
#include "kernels/vec/double_math.h"

/* With a constant `op`, only its own line is left. */
VEC_INLINE vf64 evaluate(tfc_float_op op, vf64 x, vf64 y) {
    const vf64 zero = vf64_splat(0);
    // clang-format off
    switch (op) {
    case TFC_F32_EXP:      return vf64_exp(x);
    case TFC_F32_EXPM1:    return vf64_expm1(x);
    case TFC_F32_LOG:      return vf64_log(x);
    case TFC_F32_LOG1P:    return vf64_log1p(x);
    case TFC_F32_SIN:      return vf64_shifted_sine(x, 0);
    case TFC_F32_COS:      return vf64_shifted_sine(x, 1);
    case TFC_F32_TANH:     return vf64_tanh(x);
    case TFC_F32_RELU:     return vf64_if_less(x, zero, zero, x);
    case TFC_F32_ELU:      return vf64_if_less(x, zero, vf64_expm1_of(vf64_exp_split(x)), x);
    case TFC_F32_SIGMOID:  return vf64_sigmoid(x);
    case TFC_F32_SOFTPLUS: return vf64_softplus(x);
    case TFC_F32_ATAN:     return vf64_atan(x);
    case TFC_F32_ATAN2:    return vf64_atan2(x, y);
    default:               return x;
    }
    // clang-format on
}

/* Each vector's arithmetic is one long chain. The activations of networks are worth the code that interleaves a few. */
enum { ABREAST = VEC_REGISTERS / 8 };

VEC_INLINE bool is_interleaved(tfc_float_op op) {
    return !VEC_FOR_SIZE && (op == TFC_F32_TANH || op == TFC_F32_SIGMOID || op == TFC_F32_SOFTPLUS);
}

VEC_INLINE void map_abreast(tfc_float_op op, const double *x, double *out) {
    vf64 values[ABREAST];
    VEC_UNROLL
    for (size_t j = 0; j < ABREAST; j++) {
        const vf64 v = vf64_load_upto(x + j * VF64_LANES, VF64_LANES);
        values[j] = evaluate(op, v, v);
    }
    VEC_UNROLL
    for (size_t j = 0; j < ABREAST; j++)
        vf64_store_upto(out + j * VF64_LANES, values[j], VF64_LANES);
}

VEC_INLINE void map(tfc_float_op op, int arity, size_t n, const void *const in[], double *out) {
    const double *x = in[0], *y = in[arity - 1];
    const size_t step = (size_t)ABREAST * VF64_LANES, whole = is_interleaved(op) ? n - n % step : 0;
    VEC_NO_UNROLL
    for (size_t i = 0; i < whole; i += step)
        map_abreast(op, x + i, out + i);
    VEC_NO_UNROLL
    for (size_t i = whole; i < n; i += VF64_LANES) {
        const vf64 first = vf64_load_upto(x + i, n - i);
        vf64_store_upto(out + i, evaluate(op, first, arity > 1 ? vf64_load_upto(y + i, n - i) : first), n - i);
    }
}

// clang-format off
#define DOUBLE_OPS(X) \
    X(EXP, 1) X(EXPM1, 1) X(LOG, 1) X(LOG1P, 1) X(SIN, 1) X(COS, 1) X(TANH, 1) X(RELU, 1) X(ELU, 1) \
    X(SIGMOID, 1) X(SOFTPLUS, 1) X(ATAN, 1) X(ATAN2, 2)
// clang-format on

#define DEFINE_LOOP(name, arity)                                                                                       \
    static void loop_##name(size_t n, const void *const in[], void *out) {                                             \
        map(TFC_F32_##name, arity, n, in, out);                                                                        \
    }
DOUBLE_OPS(DEFINE_LOOP)

#define LIST_LOOP(name, arity) [TFC_F32_##name] = loop_##name,
const tfc_loop ISA(tfc_double_loops)[TFC_F32_COUNT] = {DOUBLE_OPS(LIST_LOOP)};

/* ---- With slopes ---- */

typedef struct sloped {
    vf64 y, slope;
} sloped;

VEC_INLINE sloped evaluate_sloped(tfc_sloped_function function, vf64 x) {
    const vf64 one = vf64_splat(1), zero = vf64_splat(0);
    if (function == TFC_SLOPED_SWISH) {
        const vf64 s = vf64_sigmoid(x);
        return (sloped){x * s, s * vf64_fma(x, 1 - s, one)};
    }
    const vf64 e = vf64_exp_of(vf64_decay_split(x));
    return (sloped){vf64_max(zero, x) + vf64_log1p_of_fraction(e), vf64_if_less(x, zero, e, one) / (1 + e)};
}

VEC_INLINE void map_sloped_vectors(tfc_sloped_function function, size_t count, size_t lanes, const double *x, double *y,
                                   double *slope) {
    sloped results[ABREAST];
    VEC_UNROLL
    for (size_t j = 0; j < count; j++)
        results[j] = evaluate_sloped(function, vf64_load_upto(x + j * VF64_LANES, lanes));
    VEC_UNROLL
    for (size_t j = 0; j < count; j++) {
        vf64_store_upto(y + j * VF64_LANES, results[j].y, lanes);
        vf64_store_upto(slope + j * VF64_LANES, results[j].slope, lanes);
    }
}

VEC_INLINE void map_sloped(tfc_sloped_function function, size_t n, const double *x, double *y, double *slope) {
    const size_t step = (size_t)ABREAST * VF64_LANES, whole = VEC_FOR_SIZE ? 0 : n - n % step;
    VEC_NO_UNROLL
    for (size_t i = 0; i < whole; i += step)
        map_sloped_vectors(function, ABREAST, VF64_LANES, x + i, y + i, slope + i);
    VEC_NO_UNROLL
    for (size_t i = whole; i < n; i += VF64_LANES)
        map_sloped_vectors(function, 1, n - i, x + i, y + i, slope + i);
}

static void sloped_softplus(size_t n, const double *x, double *y, double *slope) {
    map_sloped(TFC_SLOPED_SOFTPLUS, n, x, y, slope);
}

static void sloped_swish(size_t n, const double *x, double *y, double *slope) {
    map_sloped(TFC_SLOPED_SWISH, n, x, y, slope);
}

const tfc_sloped_loop ISA(tfc_sloped_loops)[TFC_SLOPED_COUNT] = {
    [TFC_SLOPED_SOFTPLUS] = sloped_softplus, [TFC_SLOPED_SWISH] = sloped_swish};
#endif
