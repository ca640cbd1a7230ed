/* Ops that compute with indices. */
#include <inttypes.h>

#include "compute/gather.h"

static TF_Code invert_permutation_shape(tfc_infer *c) {
    return tfc_input_with_rank(c, 0, 1, &c->out[0].shape);
}

static TF_Code invert_permutation_run(const tfc_call *k) {
    tfc_tensor *inverse = k->out[0];
    const int64_t *x = tfc_input_indices(k, 0);
    if (!x)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_check_indices(x, inverse->count, (int64_t)inverse->count, k->status));
    memset(inverse->data, -1, tfc_tensor_bytes(inverse));
    for (size_t i = 0; i < inverse->count; i++) {
        if (tfc_tensor_int(inverse, (size_t)x[i]) != -1)
            return tfc_invalid(k, "%" PRId64 " appears twice in the permutation", x[i]);
        tfc_tensor_set_int(inverse, (size_t)x[i], (int64_t)i);
    }
    return TF_OK;
}

const tfc_op tfc_op_InvertPermutation = {
    .flags = TFC_OP_PURE, .shape = invert_permutation_shape, .run = invert_permutation_run};

static TF_Code unravel_shape(tfc_infer *c) {
    tfc_shape rank;
    TFC_TRY(tfc_when_run(c, tfc_require_rank_in(c, 0, 0, 1)));
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &rank));
    return tfc_concat_shapes(c, rank, tfc_input_shape(c, 0), &c->out[0].shape);
}

static TF_Code unravel_run(const tfc_call *k) {
    const tfc_tensor *indices = k->in[0], *dims = k->in[1];
    int64_t size = 1;
    if (indices->count == 0)
        return tfc_invalid(k, "there are no indices");
    for (size_t i = 0; i < dims->count; i++)
        if (tfc_tensor_int(dims, i) <= 0 || !tfc_checked_mul(size, tfc_tensor_int(dims, i), &size) ||
            (dims->dtype == TF_INT32 && size > INT32_MAX))
            return tfc_invalid(k, "dims must be positive, and their product must fit their type");
    for (size_t i = 0; i < indices->count; i++) {
        int64_t index = tfc_tensor_int(indices, i);
        if (index >= size)
            return tfc_invalid(k, "index %" PRId64 " is beyond the %" PRId64 " elements", index, size);

        for (size_t axis = dims->count; axis-- > 0;) {
            const int64_t dim = tfc_tensor_int(dims, axis);
            tfc_tensor_set_int(k->out[0], axis * indices->count + i, index % dim);
            index /= dim;
        }
    }
    return TF_OK;
}

const tfc_op tfc_op_UnravelIndex = {.flags = TFC_OP_PURE, .shape = unravel_shape, .run = unravel_run};
