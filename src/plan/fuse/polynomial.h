/* Recognising float arithmetic however it is spelled. The sums, products and quotients behind a tensor are multiplied
 * out into a polynomial in a few chosen tensors, which a rule then compares with the one that it is looking for. */
#pragma once

#include "plan/rewrite.h"

enum { TFC_VARIABLES = 3, TFC_MAX_TERMS = 8 };

/* Powers may be negative. */
typedef struct tfc_term {
    double coefficient;
    signed char powers[TFC_VARIABLES];
} tfc_term;

typedef struct tfc_polynomial {
    int count;
    tfc_term terms[TFC_MAX_TERMS];
} tfc_polynomial;

typedef struct tfc_basis {
    tfc_output variables[TFC_VARIABLES]; /* Those not needed have null nodes. */
    /* A constant has one element, or one for each of these last axes, of which `channel` is the one to take. */
    tfc_shape channel_shape;
    size_t channel;
} tfc_basis;

/* False unless the tensor is a small polynomial in the variables, with finite constants, that has the first one's
 * rank. */
bool tfc_expand(const tfc_basis *basis, tfc_output tensor, tfc_polynomial *out);
/* Of the term with these powers, or 0. */
double tfc_coefficient(const tfc_polynomial *polynomial, const signed char powers[TFC_VARIABLES]);
/* Whether they agree to the precision of float constants. */
bool tfc_polynomials_match(const tfc_polynomial *a, const tfc_polynomial *b);
/* tfc_expand and then tfc_polynomials_match. */
bool tfc_expands_to(const tfc_basis *basis, tfc_output tensor, const tfc_polynomial *wanted);

/* The vector kernel of a node that applies one to floats, or TFC_F32_NONE. */
tfc_float_op tfc_kernel_of(const tfc_node *node);
/* The first input of such arithmetic that is not a constant. Its node is null for any other op. */
tfc_output tfc_arithmetic_source(tfc_output tensor);
/* The nearest arithmetic that every use of the tensor flows into, by way of arithmetic alone; or a null node. */
tfc_output tfc_next_junction(tfc_output tensor);
