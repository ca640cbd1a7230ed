/* Activations that graphs spell out become one op each, in whatever order their products and sums are written:
 *
 *     x * Sigmoid(x)                                           ->   _Swish(x)
 *     Relu6(x + 3) / 6                                         ->   _HardSigmoid(x)
 *     x * Relu6(x + 3) / 6                                     ->   _HardSwish(x)
 *     x / 2 * (1 + Erf(x / sqrt 2))                            ->   _Gelu(x)
 *     x / 2 * Erfc(-x / sqrt 2)                                ->   _Gelu(x)
 *     x / 2 * (1 + Tanh(sqrt(2 / pi) * (x + 0.044715 x^3)))    ->   _GeluTanh(x)
 *
 * The one op in each that is not arithmetic is its gate. The fused ops give what the graph gives for NaN and for the
 * infinities, and are at least as accurate in the tails. */
#include <math.h>

#include "kernels/kept.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/operands.h"
#include "plan/fuse/polynomial.h"

enum { MAX_STEPS = 5 }; /* Of arithmetic, from x to the gate and from the gate to the result. */

enum { X, GATE }; /* The variables. */

typedef struct activation {
    const char *op;
    tfc_float_op gate;
    tfc_polynomial argument; /* Of the gate. */
    tfc_polynomial result;
} activation;

#define ROOT_2_OVER_PI (M_2_SQRTPI * M_SQRT1_2)

/* Where one extends another, the longer comes first. */
static const activation activations[] = {
    {
        .op = "_Swish",
        .gate = TFC_F32_SIGMOID,
        .argument = TFC_POLYNOMIAL({1, {[X] = 1}}),
        .result = TFC_POLYNOMIAL({1, {[X] = 1, [GATE] = 1}}),
    },
    {
        .op = "_HardSwish",
        .gate = TFC_F32_RELU6,
        .argument = TFC_POLYNOMIAL({1, {[X] = 1}}, {3}),
        .result = TFC_POLYNOMIAL({1.0 / 6, {[X] = 1, [GATE] = 1}}),
    },
    {
        .op = "_HardSigmoid",
        .gate = TFC_F32_RELU6,
        .argument = TFC_POLYNOMIAL({1, {[X] = 1}}, {3}),
        .result = TFC_POLYNOMIAL({1.0 / 6, {[GATE] = 1}}),
    },
    {
        .op = "_Gelu",
        .gate = TFC_F32_ERF,
        .argument = TFC_POLYNOMIAL({M_SQRT1_2, {[X] = 1}}),
        .result = TFC_POLYNOMIAL({0.5, {[X] = 1}}, {0.5, {[X] = 1, [GATE] = 1}}),
    },
    {
        .op = "_Gelu",
        .gate = TFC_F32_ERFC,
        .argument = TFC_POLYNOMIAL({-M_SQRT1_2, {[X] = 1}}),
        .result = TFC_POLYNOMIAL({0.5, {[X] = 1, [GATE] = 1}}),
    },
    {
        .op = "_GeluTanh",
        .gate = TFC_F32_TANH,
        .argument = TFC_POLYNOMIAL({ROOT_2_OVER_PI, {[X] = 1}}, {ROOT_2_OVER_PI * 0.044715, {[X] = 3}}),
        .result = TFC_POLYNOMIAL({0.5, {[X] = 1}}, {0.5, {[X] = 1, [GATE] = 1}}),
    },
};

/* x may itself be the result of arithmetic, so each tensor on the way back from the gate is tried. */
static tfc_output find_input(const activation *wanted, const tfc_node *gate) {
    tfc_output argument = tfc_node_input(gate, 0), x = argument;
    for (int i = 0; i <= MAX_STEPS && x.node; i++, x = tfc_arithmetic_source(x))
        if (tfc_expands_to((tfc_output[TFC_VARIABLES]){[X] = x}, argument, &wanted->argument))
            return x;
    return (tfc_output){0};
}

static tfc_output find_result(const activation *wanted, tfc_output x, tfc_output gate) {
    tfc_output y = gate;
    for (int i = 0; i < MAX_STEPS && (y = tfc_next_junction(y)).node; i++)
        if (tfc_expands_to((tfc_output[TFC_VARIABLES]){[X] = x, [GATE] = gate}, y, &wanted->result))
            return y;
    return (tfc_output){0};
}

/* The kernel of the one node that uses a tensor, or TFC_F32_NONE. */
static tfc_float_op next_kernel(tfc_output tensor) {
    const tfc_edge *use = tfc_sole_use(tensor);
    return use ? tfc_kernel_of(use->to) : TFC_F32_NONE;
}

/* A GELU that rounds to 16 bits before its gate, after it and at its end has so few digits that a cheaper one will do.
 * This names the op for that and for the last rounding, or is NULL. */
static const char *rough_form_of(const activation *found, tfc_node *gate, tfc_output y) {
    const tfc_float_op last = next_kernel(y);
    if (strcmp(found->op, "_Gelu") != 0 || next_kernel((tfc_output){gate}) != last ||
        tfc_kernel_of(tfc_node_input(gate, 0).node) != last)
        return NULL;
    return last == TFC_F32_ROUND_TO_HALF ? "_GeluToHalf" : last == TFC_F32_ROUND_TO_BFLOAT16 ? "_GeluToBfloat16" : NULL;
}

static TF_Code fuse_around_gate(tfc_rewrite *r, tfc_node *gate) {
    for (size_t i = 0; i < TFC_COUNT_OF(activations); i++) {
        const activation *wanted = &activations[i];
        if (tfc_kernel_of(gate) != wanted->gate)
            continue;
        const tfc_output x = find_input(wanted, gate);
        if (!x.node)
            continue;
        const tfc_output y = find_result(wanted, x, (tfc_output){gate});
        if (!y.node)
            continue;
        const char *rough = TFC_TYPE_KERNELS && TFC_KEEPS(_GeluToHalf) ? rough_form_of(wanted, gate, y) : NULL;
        return tfc_replace_by_op(r, rough ? (tfc_output){tfc_sole_use(y)->to} : y, rough ? rough : wanted->op, 1, &x,
                                 (tfc_attrs){0});
    }
    return TF_OK;
}

TF_Code tfc_fuse_activations(tfc_rewrite *r) {
    return tfc_rewrite_each(r, fuse_around_gate);
}
