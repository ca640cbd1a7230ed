/* A shape function's access to its inputs and outputs. */
#include "op/infer.h"

#include <inttypes.h>

#include "base/limits.h"
#include "op/op.h"
#include "tensor/weight.h"

/* A weight of 16-bit floats is widened if the op is. */
static TF_Code weight_of(tfc_infer *c, int input, const tfc_tensor **out) {
    *out = c->in[input].weight;
    return (*out)->dtype == c->in[input].dtype ? TF_OK : tfc_weight_widened(*out, out, c->status);
}

/* NULL without memory. The step is then bound again when it runs, and reports that. */
static const tfc_tensor *value_of_weight(tfc_infer *c, int input) {
    const tfc_tensor *value;
    if (weight_of(c, input, &value) == TF_OK && tfc_weight_plain(value, &value, c->status) == TF_OK)
        return value;
    tfc_status_clear(c->status);
    c->missed_value = true;
    return NULL;
}

/* A partial value counts as missed, so that the step is bound again when the whole one is there. */
static const tfc_tensor *whole_or_partial_value(tfc_infer *c, int input) {
    const tfc_fact *fact = &c->in[input];
    if (fact->weight && c->runtime)
        return value_of_weight(c, input);
    c->missed_value |= !fact->value || fact->is_partial;
    c->used_varying_value |= !fact->is_constant;
    return fact->value;
}

const tfc_tensor *tfc_input_value(tfc_infer *c, int input) {
    const tfc_tensor *value = whole_or_partial_value(c, input);
    return c->in[input].is_partial ? NULL : value;
}

static TF_Code list_elements(tfc_infer *c, const tfc_tensor *value, int64_t **elements) {
    *elements = value ? tfc_region_new(c->region, int64_t, value->count) : NULL;
    if (value && !*elements)
        return tfc_out_of_memory(c->status);
    for (size_t i = 0; value && i < value->count; i++)
        (*elements)[i] = tfc_tensor_int(value, i);
    return TF_OK;
}

TF_Code tfc_input_ints(tfc_infer *c, int input, int64_t **values) {
    return list_elements(c, tfc_input_value(c, input), values);
}

TF_Code tfc_input_sizes(tfc_infer *c, int input, int64_t **sizes) {
    const tfc_tensor *value = whole_or_partial_value(c, input);
    TFC_TRY(list_elements(c, value, sizes));
    /* The lowest numbers would pass for symbols, so they give way to one that is as far out of any range. */
    for (size_t i = 0; value && i < value->count; i++)
        if (!tfc_is_number((*sizes)[i]) && !(c->in[input].is_partial && c->symbols))
            (*sizes)[i] = c->in[input].is_partial ? TFC_UNKNOWN_ELEMENT : (int64_t)INT32_MIN - 1;
    return TF_OK;
}

TF_Code tfc_input_int(tfc_infer *c, int input, int64_t *value, bool *known) {
    tfc_shape shape = tfc_input_shape(c, input);
    if (tfc_shape_is_known(shape) && tfc_shape_count(shape) != 1)
        return tfc_invalid(c, "%s must be a single number, but has shape %s", tfc_input_name(c->node, input),
                           TFC_SHAPE_TEXT(shape));
    const tfc_tensor *tensor = tfc_input_value(c, input);
    *known = tensor != NULL;
    if (tensor)
        *value = tfc_tensor_int(tensor, 0);
    return TF_OK;
}

static TF_Code read_shape(tfc_infer *c, int input, int64_t least, tfc_shape *out) {
    tfc_shape vector;
    TFC_TRY(tfc_input_with_rank(c, input, 1, &vector));
    const tfc_tensor *value = whole_or_partial_value(c, input);
    *out = TFC_UNKNOWN_SHAPE;
    if (vector.dims[0] == TFC_UNKNOWN)
        return TF_OK;
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, vector.dims[0], &dims));
    for (size_t i = 0; value && i < value->count; i++) {
        int64_t dim = tfc_tensor_int(value, i);
        if (c->in[input].is_partial && !tfc_is_number(dim)) {
            /* Where -1 has a meaning, a symbol is a dimension only if it is not that. */
            if (c->symbols && tfc_is_symbol(dim) && (least == 0 || tfc_assume_not_negative(c->symbols, dim)))
                dims[i] = dim;
            continue;
        }
        if (dim < least)
            return tfc_invalid(c, "%s has the negative dimension %" PRId64, tfc_input_name(c->node, input), dim);
        dims[i] = dim;
    }
    *out = (tfc_shape){(int)vector.dims[0], dims};
    return TF_OK;
}

TF_Code tfc_input_as_shape(tfc_infer *c, int input, tfc_shape *out) {
    return read_shape(c, input, 0, out);
}

TF_Code tfc_input_as_partial_shape(tfc_infer *c, int input, tfc_shape *out) {
    if (tfc_input_shape(c, input).rank != 0)
        return read_shape(c, input, TFC_UNKNOWN, out);
    const tfc_tensor *value = tfc_input_value(c, input);
    if (value && tfc_tensor_int(value, 0) != TFC_UNKNOWN)
        return tfc_invalid(c, "%s must be a vector, or -1 for an unknown rank", tfc_input_name(c->node, input));
    *out = TFC_UNKNOWN_SHAPE;
    return TF_OK;
}

TF_Code tfc_require_rank_in(tfc_infer *c, int input, int least, int most) {
    tfc_shape shape = tfc_input_shape(c, input);
    if (shape.rank < 0 || (shape.rank >= least && shape.rank <= most))
        return TF_OK;
    const char *bound = shape.rank < least ? "at least " : "at most ";
    return tfc_invalid(c, "%s must have rank %s%d, but has shape %s", tfc_input_name(c->node, input),
                       least == most ? "" : bound, shape.rank < least ? least : most, TFC_SHAPE_TEXT(shape));
}

TF_Code tfc_require_rank(tfc_infer *c, int input, int rank) {
    return tfc_require_rank_in(c, input, rank, rank);
}

TF_Code tfc_require_min_rank(tfc_infer *c, int input, int rank) {
    return tfc_require_rank_in(c, input, rank, TFC_MAX_RANK);
}

TF_Code tfc_require_scalars(tfc_infer *c, int first, int count) {
    for (int i = first; i < first + count; i++)
        TFC_TRY(tfc_require_rank(c, i, 0));
    return TF_OK;
}

TF_Code tfc_input_with_rank(tfc_infer *c, int input, int rank, tfc_shape *out) {
    TFC_TRY(tfc_require_rank(c, input, rank));
    *out = tfc_input_shape(c, input);
    if (out->rank < 0) {
        int64_t *dims;
        TFC_TRY(tfc_new_dims(c, rank, &dims));
        *out = (tfc_shape){rank, dims};
    }
    return TF_OK;
}

TF_Code tfc_resolve_axis(int64_t axis, int rank, int *out, TF_Status *status) {
    if (axis < -rank || axis >= rank)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "axis %" PRId64 " is outside [%d, %d)", axis, -rank, rank);
    *out = (int)(axis < 0 ? axis + rank : axis);
    return TF_OK;
}

static TF_Code copy_shape(tfc_infer *c, tfc_shape shape, tfc_shape *copy, int64_t **dims) {
    *dims = NULL;
    if (shape.rank >= 0) {
        TFC_TRY(tfc_new_dims(c, shape.rank, dims));
        for (int i = 0; i < shape.rank; i++)
            (*dims)[i] = shape.dims[i];
    }
    *copy = (tfc_shape){shape.rank, *dims};
    return TF_OK;
}

TF_Code tfc_edit_output_shape(tfc_infer *c, int output, tfc_shape start, int64_t **dims) {
    return copy_shape(c, start, &c->out[output].shape, dims);
}

TF_Code tfc_set_output_shape(tfc_infer *c, int output, tfc_shape shape) {
    int64_t *dims;
    return tfc_edit_output_shape(c, output, shape, &dims);
}

TF_Code tfc_new_output_shape(tfc_infer *c, int output, int64_t rank, int64_t **dims) {
    TFC_TRY(tfc_new_dims(c, rank, dims));
    c->out[output].shape = (tfc_shape){(int)rank, *dims};
    return TF_OK;
}

TF_Code tfc_set_output_ints(tfc_infer *c, int output, const int64_t *values) {
    tfc_fact *fact = &c->out[output];
    tfc_tensor *value;
    TFC_TRY(tfc_tensor_new(fact->dtype, fact->shape, &value, c->status));
    if (!tfc_region_defer(c->region, tfc_tensor_release, value))
        return tfc_out_of_memory(c->status);
    for (size_t i = 0; i < value->count; i++) {
        if (fact->dtype == TF_INT32 && values[i] > INT32_MAX)
            return tfc_invalid(c, "%" PRId64 " does not fit in int32", values[i]);
        fact->is_partial |= values[i] < 0;
        tfc_tensor_set_int(value, i, values[i] == TFC_UNKNOWN ? TFC_UNKNOWN_ELEMENT : values[i]);
    }
    fact->value = value;
    fact->is_constant = !fact->is_partial;
    return TF_OK;
}

TF_Code tfc_set_output_content(tfc_infer *c, int output, TF_DataType dtype, tfc_shape shape) {
    int64_t *dims;
    c->out[output].content_dtype = dtype;
    return copy_shape(c, shape, &c->out[output].content_shape, &dims);
}

void tfc_pass_input(tfc_infer *c, int input, int output) {
    bool is_ref = c->out[output].is_ref;
    c->out[output] = c->in[input];
    c->out[output].is_ref = is_ref;
}

TF_Code tfc_unchanged_shape(tfc_infer *c) {
    c->out[0].shape = c->in[0].shape;
    return TF_OK;
}

TF_Code tfc_scalar_shapes(tfc_infer *c) {
    for (int i = 0; i < c->output_count; i++)
        c->out[i].shape = TFC_SCALAR;
    return TF_OK;
}

void *tfc_new_state(tfc_infer *c, size_t size) {
    void *state = tfc_region_alloc(c->region, 1, size);
    c->state = state;
    return state;
}

TF_Code tfc_set_output_view(tfc_infer *c, int output, int input, size_t offset) {
    if (!c->views && !(c->views = tfc_region_new(c->region, tfc_view, (size_t)c->output_count)))
        return tfc_out_of_memory(c->status);
    c->views[output] = (tfc_view){input, offset};
    return TF_OK;
}

TF_Code tfc_declare_part(tfc_infer *c, int input, size_t offset) {
    c->parts = tfc_region_copy(c->region, &(tfc_part){c->parts, input, offset}, sizeof(tfc_part));
    return c->parts ? TF_OK : tfc_out_of_memory(c->status);
}

TF_Code tfc_pass_inputs(tfc_infer *c) {
    for (int i = 0; i < c->output_count; i++)
        tfc_pass_input(c, i, i);
    return TF_OK;
}

TF_Code tfc_view_inputs(tfc_infer *c) {
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(tfc_set_output_view(c, i, i, 0));
    return TF_OK;
}

TF_Code tfc_ignore_input(tfc_infer *c, int input) {
    if (!tfc_input_is_weight(c, input))
        return TF_OK;
    if (!c->is_packed && !(c->is_packed = tfc_region_new(c->region, bool, (size_t)c->input_count)))
        return tfc_out_of_memory(c->status);
    c->is_packed[input] = true;
    return TF_OK;
}

TF_Code tfc_pack_input(tfc_infer *c, int input, const tfc_packing *packing, const void **out) {
    TFC_TRY(tfc_ignore_input(c, input));
    if (c->in[input].weight) {
        const tfc_tensor *weight = c->in[input].weight;
        if (!packing->takes_halves)
            TFC_TRY(weight_of(c, input, &weight));
        return tfc_weight_packed(weight, packing, out, c->status);
    }
    void *packed = tfc_region_buffer(c->region, packing->size, 1); /* A small constant is not worth sharing. */
    if (!packed)
        return tfc_out_of_memory(c->status);
    packing->pack(packing->recipe.data, c->in[input].value->data, packed);
    *out = packed;
    return TF_OK;
}
