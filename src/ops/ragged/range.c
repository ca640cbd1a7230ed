/* RaggedRange: a row for each start, limit and delta. Each step of the arithmetic is rounded to the op's type. */
#include <math.h>

#include "compute/splits.h"

enum { STARTS, LIMITS, DELTAS };

static TF_Code range_shape(tfc_infer *c) {
    int64_t rows = TFC_UNKNOWN;
    bool all_scalars = true;
    for (int i = 0; i < c->input_count; i++) {
        tfc_shape shape = tfc_input_shape(c, i);
        TFC_TRY(tfc_require_rank_in(c, i, 0, 1));
        all_scalars &= shape.rank == 0;
        if (shape.rank == 1)
            TFC_TRY(tfc_merge_dims(c, rows, shape.dims[0], &rows));
    }
    TFC_TRY(tfc_add_dims(c, all_scalars ? 1 : rows, 1, &rows));
    TFC_TRY(tfc_set_output_shape(c, 0, TFC_SHAPE(rows)));
    return tfc_set_output_shape(c, 1, TFC_SHAPE(TFC_UNKNOWN));
}

static int64_t integer_at(const tfc_call *k, int input, size_t row) {
    return tfc_tensor_int(k->in[input], k->in[input]->shape.rank ? row : 0);
}

static double real_at(const tfc_call *k, int input, size_t row) {
    return tfc_tensor_real(k->in[input], k->in[input]->shape.rank ? row : 0);
}

/* Both give UINT64_MAX for a length that is undefined. */
static uint64_t integer_length(const tfc_call *k, size_t row) {
    int64_t start = integer_at(k, STARTS, row), limit = integer_at(k, LIMITS, row), delta = integer_at(k, DELTAS, row);
    if (delta == 0)
        return UINT64_MAX;
    if (delta > 0)
        return limit > start ? ((uint64_t)limit - (uint64_t)start - 1) / (uint64_t)delta + 1 : 0;
    return limit < start ? ((uint64_t)start - (uint64_t)limit - 1) / -(uint64_t)delta + 1 : 0;
}

static uint64_t real_length(const tfc_call *k, size_t row) {
    double span = tfc_round_to(k->in[0]->dtype, real_at(k, LIMITS, row) - real_at(k, STARTS, row)),
           delta = real_at(k, DELTAS, row);
    double length = ceil(tfc_round_to(k->in[0]->dtype, span / delta));
    if (delta == 0 || !(length < 0x1p63))
        return UINT64_MAX;
    return length > 0 ? (uint64_t)length : 0;
}

static void fill_integers(const tfc_call *k, size_t row, int64_t first, int64_t end) {
    uint64_t value = (uint64_t)integer_at(k, STARTS, row), delta = (uint64_t)integer_at(k, DELTAS, row);
    for (int64_t i = first; i < end; i++, value += delta)
        tfc_tensor_set_int(k->out[1], (size_t)i, (int64_t)value);
}

static void fill_reals(const tfc_call *k, size_t row, int64_t first, int64_t end) {
    double value = real_at(k, STARTS, row), delta = real_at(k, DELTAS, row);
    for (int64_t i = first; i < end; i++) {
        tfc_tensor_set_real(k->out[1], (size_t)i, value);
        value = tfc_round_to(k->in[0]->dtype, value + delta);
    }
}

static TF_Code range_run(const tfc_call *k) {
    bool is_real = tfc_dtype_is(k->in[0]->dtype, TFC_FLOATS);
    size_t rows = (size_t)k->out_facts[0].shape.dims[0] - 1;
    int64_t *at;
    TFC_TRY(tfc_new_splits(k, rows, &at));
    for (size_t row = 0; row < rows; row++)
        if (!tfc_checked_add(at[row], (is_real ? real_length : integer_length)(k, row), &at[row + 1]))
            return tfc_invalid(k, "the range of row %zu has a delta of zero, or is too long", row);
    TFC_TRY(tfc_output_splits(k, 0, (tfc_splits){rows, at}));
    TFC_TRY(tfc_new_output(k, 1, TFC_SHAPE(at[rows])));
    for (size_t row = 0; row < rows; row++)
        (is_real ? fill_reals : fill_integers)(k, row, at[row], at[row + 1]);
    return TF_OK;
}

const tfc_op tfc_op_RaggedRange = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS | TFC_OP_WIDENS, .shape = range_shape, .run = range_run};
