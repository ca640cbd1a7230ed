/* Where: the indices of the elements that are not zero. */
#include "compute/numbers.h"
#include "compute/shapes.h"

static TF_Code where_shape(tfc_infer *c) {
    return tfc_set_output_shape(c, 0, TFC_SHAPE(TFC_UNKNOWN, tfc_input_shape(c, 0).rank));
}

/* A byte for each element, which is zero if that is. NULL without memory. */
static const uint8_t *truth_values(const tfc_call *k, const tfc_tensor *x) {
    if (x->dtype == TF_BOOL)
        return x->data;
    const bool is_complex = tfc_dtype_is(x->dtype, TFC_COMPLEXES);
    const size_t count = is_complex ? 2 * x->count : x->count;
    uint8_t *truths = tfc_scratch(k, count, 1);
    if (!truths)
        return NULL;
    tfc_convert(count, tfc_real_dtype(x->dtype), x->data, TF_BOOL, truths);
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
        tfc_next_index(x->shape, index);
    }
    return TF_OK;
}

const tfc_op tfc_op_Where = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = where_shape, .run = where_run};
