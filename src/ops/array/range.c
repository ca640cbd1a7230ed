/* Evenly spaced numbers. Their count and their values are computed in the op's own type. */
#include <inttypes.h>
#include <math.h>

#include "compute/arguments.h"
#include "kernels/dispatch/vectorized.h"

enum { START, LIMIT, DELTA, BLOCK = 256 };

static TF_Code wrong_direction(tfc_infer *c) {
    return tfc_invalid(c, "delta must not be zero, nor lead away from the limit");
}

static TF_Code count_integers(tfc_infer *c, int64_t start, int64_t limit, int64_t delta, int64_t *count) {
    const bool is_unsigned = c->out[0].dtype == TF_UINT64, ascends = is_unsigned || delta > 0;
    const int64_t low = ascends ? start : limit, high = ascends ? limit : start;
    if (delta == 0 || (is_unsigned ? (uint64_t)low > (uint64_t)high : low > high))
        return wrong_direction(c);
    const uint64_t span = (uint64_t)high - (uint64_t)low, step = ascends ? (uint64_t)delta : -(uint64_t)delta;
    return tfc_checked_add(span / step, span % step != 0, count) ? TF_OK : tfc_invalid(c, "the range is too long");
}

static TF_Code count_reals(tfc_infer *c, double start, double limit, double delta, int64_t *count) {
    const TF_DataType dtype = c->out[0].dtype;
    if (!(delta > 0 ? start <= limit : delta < 0 && start >= limit))
        return wrong_direction(c);
    const double steps = ceil(fabs(tfc_round_to(dtype, tfc_round_to(dtype, limit - start) / delta)));
    if (!(steps < 0x1p63))
        return tfc_invalid(c, "the range is too long");
    *count = (int64_t)steps;
    return TF_OK;
}

/* For bounds that the graph computes from shapes. */
static TF_Code count_symbols(tfc_infer *c, int64_t delta, int64_t *count) {
    int64_t *start, *limit;
    TFC_TRY(tfc_input_sizes(c, START, &start));
    TFC_TRY(tfc_input_sizes(c, LIMIT, &limit));
    if (!start || !limit || delta < 1)
        return TF_OK;
    const int64_t span = tfc_combine_sizes(c->symbols, TFC_SIZE_SUBTRACT, *limit, *start);
    const int64_t rounded_up = tfc_combine_dims(c->symbols, TFC_SIZE_ADD, span, delta - 1);
    *count = tfc_combine_dims(c->symbols, TFC_SIZE_FLOOR_DIVIDE, rounded_up, delta);
    return TF_OK;
}

static TF_Code range_shape(tfc_infer *c) {
    for (int i = START; i <= DELTA; i++)
        TFC_TRY(tfc_require_scalar_like(c, i));
    const tfc_tensor *start = tfc_input_value(c, START), *limit = tfc_input_value(c, LIMIT);
    const tfc_tensor *delta = tfc_input_value(c, DELTA);
    int64_t *dims;
    TFC_TRY(tfc_new_output_shape(c, 0, 1, &dims));
    if (c->symbols && delta && (c->in[START].is_partial || c->in[LIMIT].is_partial))
        return count_symbols(c, tfc_tensor_int(delta, 0), dims);
    if (!start || !limit || !delta)
        return TF_OK;
    if (tfc_dtype_is(start->dtype, TFC_INTEGERS))
        return count_integers(c, tfc_tensor_int(start, 0), tfc_tensor_int(limit, 0), tfc_tensor_int(delta, 0), dims);
    return count_reals(c, tfc_tensor_real(start, 0), tfc_tensor_real(limit, 0), tfc_tensor_real(delta, 0), dims);
}

TFC_VECTORIZED(fill_integers, (tfc_tensor * out, uint64_t start, uint64_t delta), (out, start, delta)) {
    for (size_t first = 0; first < out->count; first += BLOCK) {
        const size_t count = TFC_MIN(out->count - first, BLOCK);
        _Alignas(TFC_ALIGNMENT) uint64_t block[BLOCK];
        for (uint64_t i = 0, value = start + first * delta; i < count; i++, value += delta)
            block[i] = value;
        tfc_convert(count, TF_INT64, block, out->dtype, tfc_tensor_at(out, first));
    }
}

/* Float and double round once, as TensorFlow's fused multiply-add does. */
TFC_VECTORIZED(fill_block, (TF_DataType dtype, double start, double delta, double first, int count, double *block),
               (dtype, start, delta, first, count, block)) {
    if (dtype == TF_FLOAT)
        for (int i = 0; i < count; i++)
            block[i] = start + (double)(float)(first + i) * delta;
    else if (dtype == TF_DOUBLE)
        for (int i = 0; i < count; i++)
            block[i] = fma(first + i, delta, start);
    else
        for (int i = 0; i < count; i++)
            block[i] = start + tfc_round_to(dtype, tfc_round_to(dtype, first + i) * delta);
}

static void fill_reals(tfc_tensor *out, double start, double delta) {
    for (size_t first = 0; first < out->count; first += BLOCK) {
        const size_t count = TFC_MIN(out->count - first, BLOCK);
        _Alignas(TFC_ALIGNMENT) double block[BLOCK];
        fill_block(out->dtype, start, delta, (double)first, (int)count, block);
        tfc_convert(count, TF_DOUBLE, block, out->dtype, tfc_tensor_at(out, first));
    }
}

static TF_Code range_run(const tfc_call *k) {
    const tfc_tensor *start = k->in[START], *delta = k->in[DELTA];
    if (tfc_dtype_is(start->dtype, TFC_INTEGERS))
        fill_integers(k->out[0], (uint64_t)tfc_tensor_int(start, 0), (uint64_t)tfc_tensor_int(delta, 0));
    else
        fill_reals(k->out[0], tfc_tensor_real(start, 0), tfc_tensor_real(delta, 0));
    return TF_OK;
}

const tfc_op tfc_op_Range = {.flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = range_shape, .run = range_run};

static TF_Code lin_space_shape(tfc_infer *c) {
    int64_t count = TFC_UNKNOWN;
    bool known;
    TFC_TRY(tfc_require_scalars(c, 0, 3));
    TFC_TRY(tfc_input_int(c, 2, &count, &known));
    if (known && count <= 0)
        return tfc_invalid(c, "num must be positive, but is %" PRId64, count);
    return tfc_set_output_shape(c, 0, TFC_SHAPE(count));
}

static TF_Code lin_space_run(const tfc_call *k) {
    tfc_tensor *out = k->out[0];
    const double start = tfc_tensor_real(k->in[0], 0), stop = tfc_tensor_real(k->in[1], 0);
    if (out->count > 1) {
        fill_reals(out, start,
                   tfc_round_to(out->dtype, tfc_round_to(out->dtype, stop - start) / (double)(out->count - 1)));
        tfc_tensor_set_real(out, out->count - 1, stop);
    }
    tfc_tensor_set_real(out, 0, start);
    return TF_OK;
}

const tfc_op tfc_op_LinSpace = {.flags = TFC_OP_PURE, .shape = lin_space_shape, .run = lin_space_run};
