/* Activations that graphs spell out: each is a polynomial in x and a gate, which is a function of a polynomial in x. */
#include <math.h>

#include "plan/fuse/fusions.h"
#include "plan/fuse/polynomial.h"

enum { MAX_STEPS = 5 }; /* Of arithmetic, from x to the gate and from the gate to the result. */

typedef struct activation {
    const char *op;
    tfc_float_op gate;
    tfc_polynomial argument, result; /* Powers are those of x and of the gate. */
} activation;

#define ROOT_2_OVER_PI (M_2_SQRTPI * M_SQRT1_2)

/* Where one extends another, the longer comes first. */
static const activation activations[] = {
    {"_Swish", TFC_F32_SIGMOID, {1, {{1, {1}}}}, {1, {{1, {1, 1}}}}},
    {"_HardSwish", TFC_F32_RELU6, {2, {{1, {1}}, {3}}}, {1, {{1.0 / 6, {1, 1}}}}},
    {"_HardSigmoid", TFC_F32_RELU6, {2, {{1, {1}}, {3}}}, {1, {{1.0 / 6, {0, 1}}}}},
    {"_Gelu", TFC_F32_ERF, {1, {{M_SQRT1_2, {1}}}}, {2, {{0.5, {1}}, {0.5, {1, 1}}}}},
    {"_Gelu", TFC_F32_ERFC, {1, {{-M_SQRT1_2, {1}}}}, {1, {{0.5, {1, 1}}}}},
    {"_GeluTanh",
     TFC_F32_TANH,
     {2, {{ROOT_2_OVER_PI, {1}}, {ROOT_2_OVER_PI * 0.044715, {3}}}},
     {2, {{0.5, {1}}, {0.5, {1, 1}}}}},
};

/* x may itself be the result of arithmetic, so each tensor on the way back from the gate is tried. */
static tfc_output find_input(const activation *wanted, const tfc_node *gate) {
    tfc_output argument = tfc_node_input(gate, 0), x = argument;
    for (int i = 0; i <= MAX_STEPS && x.node; i++, x = tfc_arithmetic_source(x))
        if (tfc_expands_to(&(tfc_basis){{x}}, argument, &wanted->argument))
            return x;
    return (tfc_output){0};
}

static tfc_output find_result(const activation *wanted, tfc_output x, tfc_output gate) {
    tfc_output y = gate;
    for (int i = 0; i < MAX_STEPS && (y = tfc_next_junction(y)).node; i++)
        if (tfc_expands_to(&(tfc_basis){{x, gate}}, y, &wanted->result))
            return y;
    return (tfc_output){0};
}

static TF_Code fuse_around_gate(tfc_rewrite *r, tfc_node *gate) {
    for (size_t i = 0; i < TFC_COUNT_OF(activations); i++) {
        const activation *wanted = &activations[i];
        if (tfc_kernel_of(gate) != wanted->gate)
            continue;
        tfc_output x = find_input(wanted, gate), y = x.node ? find_result(wanted, x, (tfc_output){gate}) : x;
        if (y.node)
            return tfc_replace_by_op(r, y, wanted->op, 1, &x, (tfc_attrs){0});
    }
    return TF_OK;
}

TF_Code tfc_fuse_activations(tfc_rewrite *r) {
    return tfc_rewrite_each(r, fuse_around_gate);
}
