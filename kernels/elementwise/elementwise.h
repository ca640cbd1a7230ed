/* Element-wise arithmetic on floats. */
#pragma once

#include <stddef.h>

/* out[i] = f(in[0][i], in[1][i], ...) for i below n. `out` may be exactly one of the inputs. A function's parameter, if
 * it has one, follows the inputs. Loops for other types have this form too. */
typedef void (*tfc_loop)(size_t n, const void *const in[], void *out);

/* X(name, number of inputs). LEAKY_RELU's parameter is its slope, a float. CLIP takes x, low and high. */
// clang-format off
#define TFC_FLOAT_OPS(X) \
    X(ABS, 1) X(NEG, 1) X(SIGN, 1) X(SQUARE, 1) X(RECIPROCAL, 1) X(SQRT, 1) X(RSQRT, 1) X(FLOOR, 1) X(CEIL, 1) \
    X(ROUND, 1) X(EXP, 1) X(EXPM1, 1) X(LOG, 1) X(LOG1P, 1) X(SIN, 1) X(COS, 1) X(TAN, 1) X(ATAN, 1) \
    X(TANH, 1) X(ERF, 1) X(ERFC, 1) \
    X(RELU, 1) X(RELU6, 1) X(LEAKY_RELU, 1) X(ELU, 1) X(SELU, 1) X(SIGMOID, 1) X(SOFTPLUS, 1) X(SOFTSIGN, 1) \
    X(SWISH, 1) X(HARD_SIGMOID, 1) X(HARD_SWISH, 1) X(GELU, 1) X(GELU_TANH, 1) \
    X(ROUND_TO_HALF, 1) X(ROUND_TO_BFLOAT16, 1) X(GELU_TO_HALF, 1) X(GELU_TO_BFLOAT16, 1) \
    X(ADD, 2) X(SUB, 2) X(MUL, 2) X(DIV, 2) X(MIN, 2) X(MAX, 2) X(SQUARED_DIFFERENCE, 2) X(FLOOR_DIV, 2) \
    X(ATAN2, 2) X(CLIP, 3) X(MUL_ADD, 3)
// clang-format on

#define TFC_FLOAT_OP_ENUMERATOR(name, arity) TFC_F32_##name,
typedef enum tfc_float_op { TFC_F32_NONE, TFC_FLOAT_OPS(TFC_FLOAT_OP_ENUMERATOR) TFC_F32_COUNT } tfc_float_op;

/* A function of doubles, and its derivative. Either result may be exactly x. */
typedef void (*tfc_sloped_loop)(size_t n, const double *x, double *y, double *slope);
typedef enum tfc_sloped_function { TFC_SLOPED_SOFTPLUS, TFC_SLOPED_SWISH, TFC_SLOPED_COUNT } tfc_sloped_function;

#define TFC_SELU_SCALE 1.0507009873554804934
#define TFC_SELU_SCALED_ALPHA 1.7580993408473768599

typedef struct tfc_elementwise_kernels {
    tfc_loop loops[TFC_F32_COUNT];
    /* Writes each of `count` four-byte elements `times` times in a row. */
    void (*repeat)(size_t count, size_t times, const void *from, void *to);
} tfc_elementwise_kernels;

/* A function of one float. All zeros is none. */
typedef struct tfc_activation {
    tfc_float_op op;
    float parameter;
} tfc_activation;

/* y may be x, and must be if the activation is none. */
static inline void tfc_activate(const tfc_elementwise_kernels *kernels, tfc_activation activation, size_t n,
                                const float *x, float *y) {
    if (activation.op != TFC_F32_NONE)
        kernels->loops[activation.op](n, (const void *[]){x, &activation.parameter}, y);
}
