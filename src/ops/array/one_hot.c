/* OneHot. */
#include <inttypes.h>

#include "base/short_copy.h"
#include "compute/shapes.h"
#include "compute/strided.h"
#include "graph/gradient.h"

enum { INDICES, DEPTH, ON_VALUE, OFF_VALUE };

static int64_t one_hot_axis(tfc_attrs attrs, tfc_shape indices) {
    const int64_t axis = tfc_attr_int(attrs, "axis");
    return axis == -1 ? indices.rank : axis;
}

static TF_Code one_hot_shape(tfc_infer *c) {
    const tfc_shape indices = tfc_input_shape(c, INDICES);
    int64_t depth, *dims;
    TFC_TRY(tfc_input_size(c, DEPTH, &depth));
    TFC_TRY(tfc_require_scalars(c, ON_VALUE, 2));
    if (indices.rank < 0)
        return TF_OK;
    const int64_t axis = one_hot_axis(c->attrs, indices);
    if (axis < 0 || axis > indices.rank)
        return tfc_when_run(c, tfc_invalid(c, "axis %" PRId64 " is outside [-1, %d]", axis, indices.rank));
    TFC_TRY(tfc_new_output_shape(c, 0, indices.rank + 1, &dims));
    for (int i = 0; i <= indices.rank; i++)
        dims[i] = i == axis ? depth : indices.dims[i - (i > axis)];
    return TF_OK;
}

static TF_Code one_hot_run(const tfc_call *k) {
    tfc_tensor *hot = k->out[0];
    const int axis = (int)one_hot_axis(k->attrs, k->in[INDICES]->shape);
    const size_t depth = (size_t)hot->shape.dims[axis], inner = tfc_dims_product(hot->shape, axis + 1, hot->shape.rank);
    const int64_t *index = tfc_input_indices(k, INDICES);
    if (!index)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_fill(k, hot->dtype, hot->data, k->in[OFF_VALUE]->data, hot->count));
    const size_t size = tfc_dtype_size(hot->dtype);
    const bool is_plain = tfc_dtype_is_plain(hot->dtype);
    const void *on = k->in[ON_VALUE]->data;
    for (size_t start = 0; start < hot->count; start += depth * inner) {
        for (size_t i = 0; i < inner; i++, index++) {
            if ((uint64_t)*index >= depth)
                continue;
            void *element = (char *)hot->data + (start + (size_t)*index * inner + i) * size;
            if (is_plain)
                tfc_copy_short(element, on, size);
            else
                TFC_TRY(tfc_copy_elements(hot->dtype, element, on, 1, k->status));
        }
    }
    return TF_OK;
}

const tfc_op tfc_op_OneHot = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = one_hot_shape, .run = one_hot_run, .grad = tfc_no_grad};
