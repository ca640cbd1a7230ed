/* Adding a value to each channel, and the sum that is its gradient. */
#include "compute/channels.h"
#include "compute/elementwise.h"
#include "ops/math/activation_gradients.h"

static TF_Code bias_add_shape(tfc_infer *c) {
    tfc_shape value = tfc_input_shape(c, 0), bias;
    int64_t *dims;
    TFC_TRY(tfc_require_min_rank(c, 0, tfc_has_channels_first(c->attrs) && c->trusts_declarations ? 3 : 2));
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &bias));
    TFC_TRY(tfc_edit_output_shape(c, 0, value, &dims));
    if (!dims)
        return TF_OK;
    int64_t *channels = &dims[tfc_channels_axis(c->attrs, value)];
    return tfc_merge_dims(c, *channels, bias.dims[0], channels);
}

static TF_Code bias_add_prepare(tfc_infer *c) {
    return tfc_elementwise_prepare_along(c, 1, tfc_channels_axis(c->attrs, tfc_input_shape(c, 0)));
}

const tfc_op tfc_op_BiasAdd = {TFC_ELEMENTWISE_WITH(bias_add_shape, bias_add_prepare, tfc_elementwise_run, TFC_F32_ADD,
                                                    tfc_arithmetic_loops[TFC_ADD]),
                               .grad = tfc_bias_add_grad};
const tfc_op tfc_op_BiasAddV1 = {TFC_ELEMENTWISE_SHAPED(bias_add_shape, TFC_F32_ADD, tfc_arithmetic_loops[TFC_ADD])};

static TF_Code bias_grad_shape(tfc_infer *c) {
    tfc_shape gradient = tfc_input_shape(c, 0);
    TFC_TRY(tfc_require_min_rank(c, 0, 2));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(tfc_shape_dim(gradient, tfc_channels_axis(c->attrs, gradient))));
}

static TF_Code bias_grad_run(const tfc_call *k) {
    tfc_channels channels = tfc_channels_of(k->attrs, k->in[0]->shape);
    return tfc_sum_channels(k, &channels, k->in[0]->dtype, k->in[0]->data, k->out[0]->data);
}

const tfc_op tfc_op_BiasAddGrad = {
    .flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = bias_grad_shape, .run = bias_grad_run};
