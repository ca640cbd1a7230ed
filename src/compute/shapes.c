/* Checks of inputs' shapes, and outputs whose shapes depend on data. */
#include "compute/shapes.h"

#include <inttypes.h>

#include "ir/names.h"

TF_Code tfc_require_shape(tfc_infer *c, int input, tfc_shape wanted) {
    const tfc_shape shape = tfc_input_shape(c, input);
    if (tfc_shape_compatible(shape, wanted))
        return TF_OK;
    return tfc_invalid(c, "%s must have shape %s, but has %s", tfc_input_name(c->node, input), TFC_SHAPE_TEXT(wanted),
                       TFC_SHAPE_TEXT(shape));
}

TF_Code tfc_require_single(tfc_infer *c, int input) {
    const tfc_shape shape = tfc_input_shape(c, input);
    if (!tfc_shape_is_known(shape) || tfc_shape_count(shape) == 1)
        return TF_OK;
    return tfc_invalid(c, "%s must have one element, but has shape %s", tfc_input_name(c->node, input),
                       TFC_SHAPE_TEXT(shape));
}

TF_Code tfc_input_size(tfc_infer *c, int input, int64_t *size) {
    bool known;
    *size = TFC_UNKNOWN;
    TFC_TRY(tfc_require_rank(c, input, 0));
    TFC_TRY(tfc_input_int(c, input, size, &known));
    if (c->symbols && c->in[input].is_partial && tfc_is_symbol(tfc_tensor_int(c->in[input].value, 0)))
        *size = tfc_tensor_int(c->in[input].value, 0);
    if (known && *size < 0)
        return tfc_invalid(c, "%s must not be negative, but is %" PRId64, tfc_input_name(c->node, input), *size);
    return TF_OK;
}

TF_Code tfc_copy_dims(const tfc_call *k, tfc_shape shape, int64_t **dims) {
    *dims = tfc_region_copy(k->scratch, shape.dims, (size_t)shape.rank * sizeof **dims);
    return *dims ? TF_OK : tfc_out_of_memory(k->status);
}

TF_Code tfc_new_resized_output(const tfc_call *k, int output, tfc_shape shape, int axis, int64_t size) {
    int64_t *dims;
    TFC_TRY(tfc_copy_dims(k, shape, &dims));
    dims[axis] = size;
    return tfc_new_output(k, output, (tfc_shape){shape.rank, dims});
}
