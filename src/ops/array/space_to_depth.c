/* Moving between square blocks of an image and its channels. Either way is a transposition of six axes. */
#include <inttypes.h>

#include "ops/array/gradients.h"
#include "ops/array/moves.h"

static bool is_to_depth(const tfc_infer *c) {
    return tfc_node_is(c->node, "SpaceToDepth");
}

static TF_Code scale(tfc_infer *c, int64_t *dim, int64_t factor, bool divides) {
    if (!divides)
        return tfc_multiply_dims(c, *dim, factor, dim);
    if (*dim > 0 && *dim % factor != 0)
        return tfc_invalid(c, "a dimension of %" PRId64 " is no multiple of %" PRId64, *dim, factor);
    *dim = *dim < 0 ? TFC_UNKNOWN : *dim / factor;
    return TF_OK;
}

static TF_Code depth_shape(tfc_infer *c) {
    if (tfc_attr_is(c->attrs, "data_format", "NCHW_VECT_C"))
        return TF_OK;
    const int channels = tfc_attr_is(c->attrs, "data_format", "NHWC") ? 3 : 1;
    const int64_t block = tfc_attr_int(c->attrs, "block_size");
    tfc_shape input;
    int64_t *dims, area;
    TFC_TRY(tfc_multiply_dims(c, block, block, &area));
    TFC_TRY(tfc_input_with_rank(c, 0, 4, &input));
    TFC_TRY(tfc_edit_output_shape(c, 0, input, &dims));
    for (int i = 1; i < 4; i++)
        TFC_TRY(scale(c, &dims[i], i == channels ? area : block, (i == channels) != is_to_depth(c)));
    return TF_OK;
}

static TF_Code add_transposition(tfc_infer *c, tfc_shape from, const int64_t permutation[6]) {
    tfc_axis axes[6];
    tfc_permuted_axes(from, permutation, axes);
    return tfc_add_move(c, (tfc_move){.rank = 6, .axes = axes});
}

static TF_Code depth_prepare(tfc_infer *c) {
    if (tfc_attr_is(c->attrs, "data_format", "NCHW_VECT_C"))
        return tfc_invalid(c, "the format NCHW_VECT_C is for GPUs only");
    const int64_t b = tfc_attr_int(c->attrs, "block_size"), *in = c->in[0].shape.dims, *out = c->out[0].shape.dims;
    if (tfc_attr_is(c->attrs, "data_format", "NHWC"))
        return add_transposition(c,
                                 is_to_depth(c) ? TFC_SHAPE(in[0], out[1], b, out[2], b, in[3])
                                                : TFC_SHAPE(in[0], in[1], in[2], b, b, out[3]),
                                 (const int64_t[]){0, 1, 3, 2, 4, 5});
    if (is_to_depth(c))
        return add_transposition(c, TFC_SHAPE(in[0], in[1], out[2], b, out[3], b), (const int64_t[]){0, 3, 5, 1, 2, 4});
    return add_transposition(c, TFC_SHAPE(in[0], b, b, out[1], in[2], in[3]), (const int64_t[]){0, 3, 4, 1, 5, 2});
}

const tfc_op tfc_op_SpaceToDepth = TFC_MOVING_OP(depth_shape, depth_prepare, .grad = tfc_adjoint_pair_grad);
const tfc_op tfc_op_DepthToSpace = TFC_MOVING_OP(depth_shape, depth_prepare, .grad = tfc_adjoint_pair_grad);
