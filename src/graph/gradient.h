/* Reverse-mode differentiation of a user's graph, by the rules in `tfc_op.grad`. */
#pragma once

#include "graph/builder.h"

/* What a rule works with. For complex numbers a gradient is the conjugate of the derivative. */
typedef struct tfc_grad {
    const tfc_node *node;
    const tfc_output *x, *y; /* Its inputs and outputs. */
    const tfc_output *dy;    /* A gradient for each output; a ZerosLike where none flowed back. */
    tfc_output *dx;          /* To fill in, with each input's shape. Those left alone get no gradient. */
} tfc_grad;

typedef void tfc_gradient_rule(tfc_builder *b, tfc_grad *g);

/* For an op through which nothing flows back. One that has only integer or bool outputs needs no rule. */
tfc_gradient_rule tfc_no_grad;
/* dx[0] = dy[0] */
tfc_gradient_rule tfc_identity_grad;

/* Sums the gradient of a broadcast result back to the shape of the operand x. */
tfc_output tfc_unbroadcast(tfc_builder *b, tfc_output gradient, tfc_output x);

typedef struct tfc_gradient_request {
    const char *scope; /* NULL picks a free one. */
    int y_count, x_count;
    const tfc_output *y, *x;
    const tfc_output *dy; /* NULL stands for ones. */
    /* As for the body of a function: an x need not lead to any y, and calls get SymbolicGradients. */
    bool is_symbolic;
} tfc_gradient_request;

/* Adds the gradient of the sum of y * dy by each x, and writes it to dx: TFC_NO_OUTPUT where nothing flows back. The
 * caller holds the graph's lock. A failure leaves the graph as it was. */
TFC_NODISCARD TF_Code tfc_add_gradients(tfc_graph *graph, const tfc_gradient_request *request, tfc_output *dx,
                                        TF_Status *status);
