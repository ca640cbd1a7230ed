/* Numbers, and broadcast or converted copies, in a kernel's scratch memory. */
#include "compute/temporary.h"

#include "compute/strided.h"

bool tfc_broadcasts_to(tfc_shape from, tfc_shape to) {
    for (int axis = -1; axis >= -from.rank && from.rank <= to.rank; axis--)
        if (tfc_shape_dim(from, axis) != 1 && tfc_shape_dim(from, axis) != tfc_shape_dim(to, axis))
            return false;
    return from.rank <= to.rank;
}

TF_Code tfc_broadcast_tensor(const tfc_call *k, const tfc_tensor *tensor, tfc_shape shape, const tfc_tensor **out) {
    *out = tensor;
    if (tfc_shape_equal(tensor->shape, shape))
        return TF_OK;
    tfc_tensor *copy;
    TFC_TRY(tfc_scratch_tensor(k, tensor->dtype, shape, &copy));
    tfc_axis *axes = tfc_scratch(k, (size_t)shape.rank, sizeof *axes);
    if (!axes)
        return TF_RESOURCE_EXHAUSTED;
    tfc_broadcast_axes(shape, tensor->shape, axes);
    *out = copy;
    return tfc_copy_strided(k, tensor->dtype, copy->data, tensor->data, shape.rank, axes);
}

TF_Code tfc_cast_tensor(const tfc_call *k, const tfc_tensor *tensor, TF_DataType dtype, const tfc_tensor **out) {
    *out = tensor;
    if (tensor->dtype == dtype)
        return TF_OK;
    tfc_tensor *copy;
    TFC_TRY(tfc_scratch_tensor(k, dtype, tensor->shape, &copy));
    *out = copy;
    return tfc_convert(tensor->count, tensor->dtype, tensor->data, dtype, copy->data)
               ? TF_OK
               : tfc_unsupported_dtype(k, tensor->dtype);
}

TF_Code tfc_new_ints(const tfc_call *k, size_t count, int64_t **out) {
    *out = tfc_scratch(k, count, sizeof **out);
    return *out ? TF_OK : TF_RESOURCE_EXHAUSTED;
}

TF_Code tfc_new_iota(const tfc_call *k, size_t count, int64_t **out) {
    TFC_TRY(tfc_new_ints(k, count, out));
    for (size_t i = 0; i < count; i++)
        (*out)[i] = (int64_t)i;
    return TF_OK;
}

TF_Code tfc_broadcast_numbers(const tfc_call *k, tfc_shape from, tfc_shape to, const int64_t **numbers) {
    tfc_tensor *in_order;
    const tfc_tensor *broadcast;
    TFC_TRY(tfc_scratch_tensor(k, TF_INT64, from, &in_order));
    for (size_t i = 0; i < in_order->count; i++)
        tfc_tensor_set_int(in_order, i, (int64_t)i);
    TFC_TRY(tfc_broadcast_tensor(k, in_order, to, &broadcast));
    *numbers = broadcast->data;
    return TF_OK;
}
