/* Every scatter comes down to combining rows at checked numbers. */
#include "compute/scatter.h"

#include <math.h>

#include "base/short_copy.h"
#include "compute/arithmetic.h"
#include "compute/gather.h"
#include "compute/strided.h"
#include "compute/strings.h"

#define TFC_TEMPLATE "compute/scatter.inc"
#define TFC_KINDS (TFC_FLOATS | TFC_SIGNED)
#include "tensor/each_type.h"

/* For all but assignments and quotients. */
static void (*const scatter_elements[TFC_DTYPE_COUNT])(tfc_combiner, size_t, const int64_t *, const void *, size_t,
                                                       void *) = {
    TFC_BY_FLOATS(scatter_elements), [TF_INT32] = scatter_elements_i32, [TF_INT64] = scatter_elements_i64};

/* Bools add up to "or". */
static tfc_loop combining_loop(const tfc_call *k, tfc_combiner combiner, TF_DataType dtype) {
    static const tfc_arithmetic operations[] = {
        [TFC_COMBINE_ADD] = TFC_ADD, [TFC_COMBINE_SUB] = TFC_SUB,     [TFC_COMBINE_MUL] = TFC_MUL,
        [TFC_COMBINE_DIV] = TFC_DIV, [TFC_COMBINE_MIN] = TFC_MINIMUM, [TFC_COMBINE_MAX] = TFC_MAXIMUM};
    const bool is_or = dtype == TF_BOOL && combiner == TFC_COMBINE_ADD;
    return tfc_arithmetic_loop(k->isa, is_or ? TFC_MAXIMUM : operations[combiner], tfc_dtype(dtype)->storage);
}

/* Strings add up to their concatenation. */
static TF_Code append_strings(TF_TString *to, const TF_TString *from, size_t count, TF_Status *status) {
    for (size_t i = 0; i < count; i++)
        TFC_TRY(tfc_string_append(&to[i], tfc_string_bytes(&from[i]), status));
    return TF_OK;
}

/* The updates are `step` bytes apart. */
static void assign_rows(size_t count, const int64_t *rows, size_t width, const char *updates, size_t step,
                        char *target) {
    for (size_t i = 0; i < count; i++)
        if (rows[i] >= 0)
            tfc_copy_short(target + (size_t)rows[i] * width, updates + i * step, width);
}

TF_Code tfc_scatter_rows(const tfc_call *k, tfc_combiner combiner, tfc_tensor *target, const tfc_tensor *updates,
                         const int64_t *rows, size_t count, size_t row_size) {
    const TF_DataType dtype = target->dtype;
    const bool assigns = combiner == TFC_COMBINE_ASSIGN, appends = combiner == TFC_COMBINE_ADD && dtype == TF_STRING;
    const tfc_loop loop = assigns || appends ? NULL : combining_loop(k, combiner, dtype);
    if (!assigns && !appends && !loop)
        return tfc_unsupported_dtype(k, dtype);
    if (count == 0 || row_size == 0)
        return TF_OK;
    if (combiner == TFC_COMBINE_DIV && tfc_has_zero(updates))
        return tfc_invalid(k, "integer division by zero");

    const size_t width = row_size * tfc_dtype_size(dtype), step = updates->shape.rank == 0 ? 0 : width;
    if (row_size == 1 && scatter_elements[dtype] && !assigns && combiner != TFC_COMBINE_DIV) {
        scatter_elements[dtype](combiner, count, rows, updates->data, step / width, target->data);
        return TF_OK;
    }
    if (step == 0) {
        tfc_tensor *row;
        TFC_TRY(tfc_scratch_tensor(k, dtype, TFC_SHAPE((int64_t)row_size), &row));
        TFC_TRY(tfc_fill(k, dtype, row->data, updates->data, row_size));
        updates = row;
    }
    if (assigns && tfc_dtype_is_plain(dtype)) {
        assign_rows(count, rows, width, updates->data, step, target->data);
        return TF_OK;
    }
    for (size_t i = 0; i < count; i++) {
        if (rows[i] < 0)
            continue;
        void *to = (char *)target->data + (size_t)rows[i] * width;
        const void *from = (const char *)updates->data + i * step;
        if (loop)
            tfc_combine(loop, row_size, to, from, to);
        else if (appends)
            TFC_TRY(append_strings(to, from, row_size, k->status));
        else
            TFC_TRY(tfc_copy_elements(dtype, to, from, row_size, k->status));
    }
    return TF_OK;
}

/* Requires the updates to have the first `batch_rank` dimensions of the indices, then the target's after `depth`. */
static TF_Code check_updates(tfc_shape target, int64_t depth, tfc_shape indices, int batch_rank, tfc_shape updates,
                             TF_Status *status) {
    bool fits = updates.rank >= batch_rank &&
                tfc_shape_compatible(tfc_shape_slice(updates, 0, batch_rank), tfc_shape_slice(indices, 0, batch_rank));
    if (fits && target.rank >= 0 && depth >= 0)
        fits = depth <= target.rank && tfc_shape_compatible(tfc_shape_slice(updates, batch_rank, updates.rank),
                                                            tfc_shape_slice(target, (int)depth, target.rank));
    if (fits)
        return TF_OK;
    return tfc_fail(status, TF_INVALID_ARGUMENT, "updates of shape %s do not suit indices %s into a tensor of shape %s",
                    TFC_SHAPE_TEXT(updates), TFC_SHAPE_TEXT(indices), TFC_SHAPE_TEXT(target));
}

static TF_Code require_rows(tfc_shape target, TF_Status *status) {
    return target.rank == 0 ? tfc_fail(status, TF_INVALID_ARGUMENT, "cannot scatter into a scalar") : TF_OK;
}

TF_Code tfc_check_scatter(tfc_shape target, tfc_shape indices, tfc_shape updates, TF_Status *status) {
    TFC_TRY(require_rows(target, status));
    return indices.rank < 0 || updates.rank <= 0 ? TF_OK
                                                 : check_updates(target, 1, indices, indices.rank, updates, status);
}

/* A vector of indices is a list of tuples of one. */
static int64_t tuple_length(tfc_shape indices) {
    return indices.rank == 1 ? 1 : tfc_shape_dim(indices, -1);
}

TF_Code tfc_check_scatter_nd(tfc_shape target, tfc_shape indices, tfc_shape updates, TF_Status *status) {
    TFC_TRY(require_rows(target, status));
    if (indices.rank == 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "indices must not be a scalar");
    if (indices.rank < 0 || updates.rank < 0)
        return TF_OK;
    return check_updates(target, tuple_length(indices), indices, TFC_MAX(indices.rank - 1, 1), updates, status);
}

static TF_Code check_type(const tfc_call *k, const tfc_tensor *target, const tfc_tensor *updates) {
    if (updates->dtype == target->dtype)
        return TF_OK;
    return tfc_invalid(k, "cannot scatter %s into %s", tfc_dtype_name(updates->dtype), tfc_dtype_name(target->dtype));
}

/* A NaN among the updates of an extreme changes nothing, so it becomes the infinity that always loses. */
static TF_Code ignore_nans(const tfc_call *k, tfc_combiner combiner, const tfc_tensor **updates) {
    const tfc_tensor *given = *updates;
    if ((combiner != TFC_COMBINE_MIN && combiner != TFC_COMBINE_MAX) ||
        !tfc_dtype_is(given->dtype, TFC_FLOATS | TFC_HALVES))
        return TF_OK;
    tfc_tensor *copy = NULL;
    for (size_t i = 0; i < given->count; i++) {
        if (!isnan(tfc_tensor_real(given, i)))
            continue;
        if (!copy) {
            TFC_TRY(tfc_scratch_tensor(k, given->dtype, given->shape, &copy));
            tfc_copy(copy->data, given->data, tfc_tensor_bytes(given));
            *updates = copy;
        }
        tfc_tensor_set_real(copy, i, combiner == TFC_COMBINE_MIN ? INFINITY : -INFINITY);
    }
    return TF_OK;
}

TF_Code tfc_scatter(const tfc_call *k, tfc_combiner combiner, tfc_tensor *target, int indices_input) {
    const tfc_tensor *indices = k->in[indices_input], *updates = k->in[indices_input + 1];
    const tfc_shape shape = target->shape;
    TFC_TRY(check_type(k, target, updates));
    TFC_TRY(ignore_nans(k, combiner, &updates));
    TFC_TRY(tfc_check_scatter(shape, indices->shape, updates->shape, k->status));
    const int64_t *rows = tfc_input_indices(k, indices_input);
    if (!rows)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_check_indices(rows, indices->count, shape.dims[0], k->status));
    return tfc_scatter_rows(k, combiner, target, updates, rows, indices->count, tfc_dims_product(shape, 1, shape.rank));
}

TF_Code tfc_scatter_nd(const tfc_call *k, tfc_combiner combiner, tfc_tensor *target, int indices_input) {
    const tfc_tensor *indices = k->in[indices_input], *updates = k->in[indices_input + 1];
    const tfc_shape shape = target->shape;
    TFC_TRY(check_type(k, target, updates));
    TFC_TRY(ignore_nans(k, combiner, &updates));
    TFC_TRY(tfc_check_scatter_nd(shape, indices->shape, updates->shape, k->status));
    if (indices->count == 0 && updates->count == 0)
        return TF_OK;
    if (target->count == 0)
        return tfc_invalid(k, "cannot scatter into an empty tensor of shape %s", TFC_SHAPE_TEXT(shape));
    const int depth = (int)tuple_length(indices->shape);
    const size_t row_size = tfc_dims_product(shape, depth, shape.rank), count = updates->count / row_size;
    const int64_t *rows;
    TFC_TRY(tfc_rows_of_tuples(k, indices_input, count, tfc_shape_slice(shape, 0, depth), &rows));
    return tfc_scatter_rows(k, combiner, target, updates, rows, count, row_size);
}
