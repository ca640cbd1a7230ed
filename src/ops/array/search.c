/* Finding where elements are, or where they belong. */
#include "graph/op.h"

static TF_Code where_shape(tfc_infer *c) {
    return tfc_set_output_shape(c, 0, TFC_SHAPE(TFC_UNKNOWN, tfc_input_shape(c, 0).rank));
}

/* A byte for each element, which is zero if that is. NULL without memory. */
static const uint8_t *truth_values(const tfc_call *k, const tfc_tensor *x) {
    if (x->dtype == TF_BOOL)
        return x->data;
    const bool is_complex = tfc_dtype_is(x->dtype, TFC_COMPLEXES);
    const TF_DataType part = x->dtype == TF_COMPLEX64 ? TF_FLOAT : is_complex ? TF_DOUBLE : x->dtype;
    const size_t count = is_complex ? 2 * x->count : x->count;
    uint8_t *truths = tfc_scratch(k, count, 1);
    if (!truths)
        return NULL;
    tfc_convert(count, part, x->data, TF_BOOL, truths);
    for (size_t i = 0; is_complex && i < x->count; i++)
        truths[i] = truths[2 * i] | truths[2 * i + 1];
    return truths;
}

static TF_Code where_run(const tfc_call *k) {
    const tfc_tensor *x = k->in[0];
    const int rank = x->shape.rank;
    const uint8_t *truths = truth_values(k, x);
    int64_t *index = tfc_region_new(k->scratch, int64_t, (size_t)rank), count = 0;
    if (!truths || !index)
        return tfc_out_of_memory(k->status);
    for (size_t i = 0; i < x->count; i++)
        count += truths[i] != 0;
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE(count, rank)));

    /* Every index is written, and only a true one kept: that needs no branch on the data. */
    int64_t *out = k->out[0]->data, *end = out + k->out[0]->count;
    for (size_t i = 0; out < end; i++) {
        for (int axis = 0; axis < rank; axis++)
            out[axis] = index[axis];
        out += truths[i] ? rank : 0;
        for (int axis = rank - 1; axis >= 0 && ++index[axis] == x->shape.dims[axis]; axis--)
            index[axis] = 0;
    }
    return TF_OK;
}

const tfc_op tfc_op_Where = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = where_shape, .run = where_run};

#define TFC_TEMPLATE "ops/array/search.inc"
#define TFC_KINDS TFC_REALS
#include "tensor/each_type.h"

static size_t (*const bisect[TFC_DTYPE_COUNT])(const void *, size_t, const void *, bool) = {TFC_BY_REALS(bisect)};

static TF_Code bound_shape(tfc_infer *c) {
    tfc_shape sorted, values;
    int64_t rows = TFC_UNKNOWN;
    TFC_TRY(tfc_input_with_rank(c, 0, 2, &sorted));
    TFC_TRY(tfc_input_with_rank(c, 1, 2, &values));
    TFC_TRY(tfc_when_run(c, tfc_merge_dims(c, sorted.dims[0], values.dims[0], &rows)));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(rows, values.dims[1]));
}

static TF_Code bound_run(const tfc_call *k) {
    const tfc_tensor *sorted = k->in[0], *values = k->in[1];
    const size_t length = (size_t)sorted->shape.dims[1], per_row = (size_t)values->shape.dims[1];
    const bool is_upper = tfc_node_is(k->node, "UpperBound");
    if (!bisect[sorted->dtype])
        return tfc_unsupported_dtype(k, sorted->dtype);
    for (size_t start = 0, row = 0; start < values->count; start += per_row, row++) {
        for (size_t i = start; i < start + per_row; i++) {
            const size_t place =
                bisect[sorted->dtype](tfc_tensor_at(sorted, row * length), length, tfc_tensor_at(values, i), is_upper);
            tfc_tensor_set_int(k->out[0], i, (int64_t)place);
        }
    }
    return TF_OK;
}

const tfc_op tfc_op_LowerBound = {.flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = bound_shape, .run = bound_run};
const tfc_op tfc_op_UpperBound = {.flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = bound_shape, .run = bound_run};
