/* Scattering into zeros, or into a copy of a tensor. An op's data is its tfc_combiner. */
#include "compute/scatter.h"
#include "compute/strided.h"
#include "compute/temporary.h"
#include "ops/array/gradients.h"

static const tfc_combiner assign = TFC_COMBINE_ASSIGN, add = TFC_COMBINE_ADD, subtract = TFC_COMBINE_SUB,
                          minimum = TFC_COMBINE_MIN, maximum = TFC_COMBINE_MAX;

/* Unlike the scatters into variables, these take no plain vector of row numbers. */
static TF_Code check_shapes(tfc_infer *c, int indices_input) {
    const tfc_shape indices = tfc_input_shape(c, indices_input);
    if (indices.rank == 1 && indices.dims[0] > 0)
        return tfc_when_run(
            c, tfc_invalid(c, "indices must be a list of tuples, but have shape %s", TFC_SHAPE_TEXT(indices)));
    return tfc_check_scatter_nd(c->out[0].shape, indices, tfc_input_shape(c, indices_input + 1), c->status);
}

static TF_Code scatter_nd_shape(tfc_infer *c) {
    TFC_TRY(tfc_input_as_shape(c, 2, &c->out[0].shape));
    return check_shapes(c, 0);
}

static TF_Code scatter_nd_run(const tfc_call *k) {
    tfc_tensor *sum = k->out[0];
    TFC_TRY(tfc_fill(k, sum->dtype, sum->data, &tfc_zero_element, sum->count));
    return tfc_scatter_nd(k, TFC_COMBINE_ADD, sum, 0);
}

const tfc_op tfc_op_ScatterNd = {
    .flags = TFC_OP_PURE, .shape = scatter_nd_shape, .run = scatter_nd_run, .grad = tfc_scatter_nd_grad};

static TF_Code tensor_scatter_shape(tfc_infer *c) {
    TFC_TRY(tfc_unchanged_shape(c));
    return check_shapes(c, 1);
}

static TF_Code tensor_scatter_run(const tfc_call *k) {
    TFC_TRY(tfc_reuse_input(k, 0, 0));
    return tfc_scatter_nd(k, *(const tfc_combiner *)k->data, k->out[0], 1);
}

#define TENSOR_SCATTER_OP(combiner)                                                                                    \
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS | TFC_OP_TAKES_SYMBOLS, .shape = tensor_scatter_shape,                 \
    .run = tensor_scatter_run, .data = &(combiner)

const tfc_op tfc_op_TensorScatterUpdate = {TENSOR_SCATTER_OP(assign)};
const tfc_op tfc_op_TensorScatterAdd = {TENSOR_SCATTER_OP(add)};
const tfc_op tfc_op_TensorScatterSub = {TENSOR_SCATTER_OP(subtract)};
const tfc_op tfc_op_TensorScatterMin = {TENSOR_SCATTER_OP(minimum)};
const tfc_op tfc_op_TensorScatterMax = {TENSOR_SCATTER_OP(maximum)};
const tfc_op tfc_op_ScatterNdNonAliasingAdd = {TENSOR_SCATTER_OP(add), .grad = tfc_scatter_nd_add_grad};

static TF_Code check_rows(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 1, 1));
    TFC_TRY(tfc_require_min_rank(c, 2, 1));
    return tfc_check_scatter(tfc_input_shape(c, 0), tfc_input_shape(c, 1), tfc_input_shape(c, 2), c->status);
}

static TF_Code inplace_shape(tfc_infer *c) {
    TFC_TRY(tfc_when_run(c, check_rows(c)));
    return tfc_unchanged_shape(c);
}

/* The row numbers wrap around. */
static TF_Code inplace_run(const tfc_call *k) {
    const tfc_tensor *x = k->in[0], *indices = k->in[1];
    TFC_TRY(tfc_reuse_input(k, 0, 0));
    if (x->count == 0)
        return TF_OK;
    int64_t *rows;
    TFC_TRY(tfc_new_ints(k, indices->count, &rows));
    const int64_t limit = x->shape.dims[0];
    for (size_t i = 0; i < indices->count; i++)
        rows[i] = (tfc_tensor_int(indices, i) % limit + limit) % limit;
    return tfc_scatter_rows(k, *(const tfc_combiner *)k->data, k->out[0], k->in[2], rows, indices->count,
                            x->count / (size_t)limit);
}

#define INPLACE_OP(combiner)                                                                                           \
    {                                                                                                                  \
        .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS | TFC_OP_CHANGES_INPUT, .shape = inplace_shape,                    \
        .run = inplace_run, .data = &(combiner)                                                                        \
    }

const tfc_op tfc_op_InplaceUpdate = INPLACE_OP(assign);
const tfc_op tfc_op_InplaceAdd = INPLACE_OP(add);
const tfc_op tfc_op_InplaceSub = INPLACE_OP(subtract);
