/* Select and SelectV2. */
#include "compute/elementwise.h"
#include "ops/math/gradients.h"

#define TFC_TEMPLATE "ops/math/select.inc"
#define TFC_KINDS TFC_UNSIGNED
#include "tensor/each_type.h"

static void select_c128(size_t n, const void *const in[], void *out) {
    const uint8_t *condition = in[0];
    for (size_t i = 0; i < n; i++)
        ((double complex *)out)[i] = ((const double complex *)in[condition[i] ? 1 : 2])[i];
}

static const tfc_loop selects[TFC_DTYPE_COUNT] = {
    TFC_BY_INTEGER_WIDTH(select), [TF_BOOL] = select_u8,       [TF_FLOAT] = select_u32,
    [TF_DOUBLE] = select_u64,     [TF_COMPLEX64] = select_u64, [TF_COMPLEX128] = select_c128};

static TF_Code select_owning(const tfc_call *k, size_t first, size_t n, const void *const in[]) {
    const uint8_t *condition = in[0];
    tfc_tensor *out = k->out[0];
    for (size_t i = 0; i < n; i++) {
        const char *chosen = (const char *)in[condition[i] ? 1 : 2] + i * tfc_dtype_size(out->dtype);
        TFC_TRY(tfc_copy_elements(out->dtype, tfc_tensor_at(out, first + i), chosen, 1, k->status));
    }
    return TF_OK;
}

static TF_Code select_run(const tfc_call *k) {
    const tfc_elementwise_state *state = k->state;
    return tfc_dtype_is_plain(k->out[0]->dtype) ? tfc_elementwise_run(k)
                                                : tfc_broadcast_serially(k, state->broadcast, select_owning);
}

/* Select's condition is a scalar, or has an element for each row or for each element. */
static TF_Code select_shape(tfc_infer *c) {
    tfc_shape condition = tfc_input_shape(c, 0), *shape = &c->out[0].shape;
    TFC_TRY(tfc_merge_shapes(c, tfc_input_shape(c, 1), tfc_input_shape(c, 2), shape));
    if (condition.rank > 1 || (condition.rank == 1 && shape->rank == 0))
        return tfc_merge_shapes(c, *shape, condition, shape);
    if (condition.rank < 1 || shape->rank < 0)
        return TF_OK;
    int64_t *dims;
    TFC_TRY(tfc_edit_output_shape(c, 0, *shape, &dims));
    return tfc_merge_dims(c, dims[0], condition.dims[0], &dims[0]);
}

static TF_Code select_prepare(tfc_infer *c) {
    if (tfc_input_shape(c, 0).rank != 1)
        return tfc_elementwise_prepare(c);
    return tfc_elementwise_prepare_along(c, 0, 0);
}

const tfc_op tfc_op_Select = {TFC_ELEMENTWISE_WITH(select_shape, select_prepare, select_run, .loops = selects),
                              .grad = tfc_select_grad};
const tfc_op tfc_op_SelectV2 = {
    TFC_ELEMENTWISE_WITH(tfc_broadcast_shape, tfc_elementwise_prepare, select_run, .loops = selects),
    .grad = tfc_select_grad};
