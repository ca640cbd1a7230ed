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
    tfc_convert_many(k->isa, count, tfc_real_dtype(x->dtype), x->data, TF_BOOL, truths);
    for (size_t i = 0; is_complex && i < x->count; i++)
        truths[i] = truths[2 * i] | truths[2 * i + 1];
    return truths;
}

static size_t count_truths(const uint8_t *truths, size_t count) {
    enum { BLOCK = 128 }; /* So few that they can be counted in bytes, a vector at a time. */
    size_t total = 0, i = 0;
    for (; i + BLOCK <= count; i += BLOCK) {
        uint8_t part = 0;
        for (size_t j = 0; j < BLOCK; j++)
            part += truths[i + j] != 0;
        total += part;
    }
    for (; i < count; i++)
        total += truths[i] != 0;
    return total;
}

static TF_Code where_run(const tfc_call *k) {
    const tfc_tensor *x = k->in[0];
    const int rank = x->shape.rank;
    const uint8_t *truths = truth_values(k, x);
    int64_t *row_index = tfc_region_new(k->scratch, int64_t, (size_t)rank);
    if (!truths || !row_index)
        return tfc_out_of_memory(k->status);
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE((int64_t)count_truths(truths, x->count), rank)));

    /* Up to the last truth, every column is written, and only a true one kept: that needs no branch on the data. */
    size_t remaining = k->out[0]->count > 0 ? x->count : 0;
    while (remaining > 0 && truths[remaining - 1] == 0)
        remaining--;
    const int last = rank - 1;
    for (int64_t *out = k->out[0]->data; remaining > 0;) {
        const size_t columns = TFC_MIN((size_t)x->shape.dims[last], remaining);
        int64_t *first = out;
#pragma GCC unroll 4
        for (size_t column = 0; column < columns; column++) {
            out[last] = (int64_t)column;
            out += -(ptrdiff_t)(truths[column] != 0) & rank;
        }
        truths += columns;
        remaining -= columns;
        for (int axis = 0; axis < last; axis++)
            for (int64_t *index = first, position = row_index[axis]; index < out; index += rank)
                index[axis] = position;
        tfc_next_index(tfc_shape_slice(x->shape, 0, last), row_index);
    }
    return TF_OK;
}

const tfc_op tfc_op_Where = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = where_shape, .run = where_run};
