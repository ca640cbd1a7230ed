/* Reductions of the rows that share a segment id. The sparse ones pick their rows by index first. */
#include "ops/reduce/segment.h"

#include <inttypes.h>
#include <math.h>

#include "base/short_copy.h"
#include "compute/arithmetic.h"
#include "compute/gather.h"
#include "compute/numbers.h"
#include "compute/reduce.h"
#include "compute/scatter.h"
#include "compute/shapes.h"
#include "compute/strided.h"
#include "ops/reduce/gradients.h"
#include "ops/reduce/mean.h"

enum { LONG_SEGMENT = 32 }; /* Rows. From here on the reducer is faster, and more accurate. */

/* ---- Shapes ---- */

TF_Code tfc_set_output_rows(tfc_infer *c, int output, int64_t rows, int skipped_axes) {
    tfc_shape data = tfc_input_shape(c, 0);
    if (data.rank < 0 || skipped_axes < 0)
        return TF_OK;
    return tfc_concat_shapes(c, TFC_SHAPE(rows), tfc_shape_slice(data, skipped_axes, data.rank), &c->out[output].shape);
}

TF_Code tfc_check_sparse_segments(tfc_infer *c) {
    tfc_shape both;
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    TFC_TRY(tfc_require_rank(c, 1, 1));
    TFC_TRY(tfc_require_rank(c, 2, 1));
    return tfc_merge_shapes(c, tfc_input_shape(c, 1), tfc_input_shape(c, 2), &both);
}

static TF_Code sorted_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    TFC_TRY(tfc_require_rank(c, 1, 1));
    int64_t rows;
    TFC_TRY(tfc_merge_dims(c, tfc_shape_dim(tfc_input_shape(c, 0), 0), tfc_shape_dim(tfc_input_shape(c, 1), 0), &rows));
    return tfc_set_output_rows(c, 0, TFC_UNKNOWN, 1);
}

static TF_Code sparse_shape(tfc_infer *c) {
    int64_t rows = TFC_UNKNOWN;
    TFC_TRY(tfc_check_sparse_segments(c));
    if (c->input_count > 3)
        TFC_TRY(tfc_input_size(c, 3, &rows));
    return tfc_set_output_rows(c, 0, rows, 1);
}

static TF_Code unsorted_shape(tfc_infer *c) {
    tfc_shape data = tfc_input_shape(c, 0), ids = tfc_input_shape(c, 1), leading;
    int64_t rows;
    TFC_TRY(tfc_input_size(c, 2, &rows));
    if (ids.rank > 0) {
        TFC_TRY(tfc_require_min_rank(c, 0, ids.rank));
        TFC_TRY(tfc_merge_shapes(c, tfc_shape_slice(data, 0, ids.rank), ids, &leading));
    }
    return tfc_set_output_rows(c, 0, rows, ids.rank);
}

/* ---- Sorted ids ---- */

void tfc_weigh_segment(tfc_weighting weighting, TF_DataType dtype, size_t n, void *row, size_t members) {
    if (weighting == TFC_WEIGHT_MEAN)
        tfc_divide_by_count(dtype, n, row, members);
    if (weighting != TFC_WEIGHT_ROOT)
        return;
    double root = sqrt((double)members);
    for (size_t i = 0; i < n; i++)
        if (dtype == TF_FLOAT)
            ((float *)row)[i] /= (float)root;
        else
            ((double *)row)[i] /= root;
}

/* Makes the output, with a row for each id up to the last unless the op was told how many. */
static TF_Code new_sorted_output(const tfc_call *k, const int64_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ids[i] < (i > 0 ? ids[i - 1] : 0) || ids[i] == INT64_MAX)
            return tfc_invalid(k, "segment ids must rise from 0 or more, but id %zu is %" PRId64, i, ids[i]);
    tfc_shape shape = k->out_facts[0].shape;
    int64_t rows = shape.dims[0];
    if (rows == TFC_UNKNOWN)
        rows = count > 0 ? ids[count - 1] + 1 : 0;
    if (count > 0 && ids[count - 1] >= rows)
        return tfc_invalid(k, "segment id %" PRId64 " is not below the %" PRId64 " segments", ids[count - 1], rows);
    return tfc_new_resized_output(k, 0, shape, 0, rows);
}

/* Row i of the operand is row picks[i] of the data, or simply row i if there are no picks. */
static TF_Code reduce_sorted(const tfc_call *k, const int64_t *picks, const int64_t *ids, size_t count) {
    const tfc_segment_op *op = k->data;
    const tfc_tensor *data = k->in[0];
    tfc_loop step = tfc_fold_step(k->isa, op->fold, data->dtype);
    if (!step)
        return tfc_unsupported_dtype(k, data->dtype);
    TFC_TRY(new_sorted_output(k, ids, count));
    size_t n = tfc_dims_product(data->shape, 1, data->shape.rank);
    tfc_fill_neutral(op->fold == TFC_FOLD_PRODUCT ? op->fold : TFC_FOLD_SUM, data->dtype, k->out[0]->count,
                     k->out[0]->data);
    const size_t width = n * tfc_dtype_size(data->dtype);
    const char *rows = data->data;
    char *totals = k->out[0]->data;
    for (size_t first = 0, end = 0; first < count && n > 0; first = end) {
        while (end < count && ids[end] == ids[first])
            end++;
        char *total = totals + (size_t)ids[first] * width;
        const char *row = rows + (picks ? (size_t)picks[first] : first) * width;
        if (!picks && end - first >= LONG_SEGMENT) {
            TFC_TRY(tfc_reduce_axis(k, op->fold, data->dtype, 1, end - first, n, row, total));
        } else {
            tfc_copy_short(total, row, width);
            for (size_t i = first + 1; i < end; i++)
                tfc_combine(step, n, total, rows + (picks ? (size_t)picks[i] : i) * width, total);
        }
        if (op->weighting != TFC_WEIGHT_NONE && end - first > 1)
            tfc_weigh_segment(op->weighting, data->dtype, n, total, end - first);
    }
    return TF_OK;
}

static TF_Code sorted_run(const tfc_call *k) {
    const int64_t *ids = tfc_input_indices(k, 1);
    return ids ? reduce_sorted(k, NULL, ids, k->in[1]->count) : TF_RESOURCE_EXHAUSTED;
}

static TF_Code sparse_run(const tfc_call *k) {
    const int64_t *picks = tfc_input_indices(k, 1), *ids = tfc_input_indices(k, 2);
    if (!picks || !ids)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_check_indices(picks, k->in[1]->count, k->in[0]->shape.dims[0], k->status));
    return reduce_sorted(k, picks, ids, k->in[1]->count);
}

#define SORTED_IDS(shape_, run_, ...)                                                                                  \
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS | TFC_OP_WIDENS, .shape = (shape_), .run = (run_),                     \
    .data = &(const tfc_segment_op) {                                                                                  \
        __VA_ARGS__                                                                                                    \
    }
#define SORTED(...) SORTED_IDS(sorted_shape, sorted_run, __VA_ARGS__)
#define SPARSE(weighting) SORTED_IDS(sparse_shape, sparse_run, TFC_FOLD_SUM, weighting)

const tfc_op tfc_op_SegmentSum = {SORTED(TFC_FOLD_SUM), .grad = tfc_segment_sum_grad};
const tfc_op tfc_op_SegmentMean = {SORTED(TFC_FOLD_SUM, TFC_WEIGHT_MEAN)};
const tfc_op tfc_op_SegmentProd = {SORTED(TFC_FOLD_PRODUCT)};
const tfc_op tfc_op_SegmentMin = {SORTED(TFC_FOLD_MIN)};
const tfc_op tfc_op_SegmentMax = {SORTED(TFC_FOLD_MAX)};

const tfc_op tfc_op_SparseSegmentSum = {SPARSE(TFC_WEIGHT_NONE)};
const tfc_op tfc_op_SparseSegmentMean = {SPARSE(TFC_WEIGHT_MEAN)};
const tfc_op tfc_op_SparseSegmentSqrtN = {SPARSE(TFC_WEIGHT_ROOT)};
const tfc_op tfc_op_SparseSegmentSumWithNumSegments = {SPARSE(TFC_WEIGHT_NONE)};
const tfc_op tfc_op_SparseSegmentMeanWithNumSegments = {SPARSE(TFC_WEIGHT_MEAN)};
const tfc_op tfc_op_SparseSegmentSqrtNWithNumSegments = {SPARSE(TFC_WEIGHT_ROOT)};

/* ---- Unsorted ids ---- */

/* A segment without members holds the type's largest finite value where a reduction would give an infinite one. */
static TF_Code fill_unsorted(const tfc_call *k, tfc_fold fold, tfc_tensor *out) {
    const double largest = tfc_largest_float(out->dtype);
    if (largest == 0) {
        tfc_fill_neutral(fold, out->dtype, out->count, out->data);
        return TF_OK;
    }
    const double starts[] = {
        [TFC_FOLD_SUM] = 0, [TFC_FOLD_PRODUCT] = 1, [TFC_FOLD_MIN] = largest, [TFC_FOLD_MAX] = -largest};
    double element;
    tfc_convert(1, TF_DOUBLE, &starts[fold], out->dtype, &element);
    return tfc_fill(k, out->dtype, out->data, &element, out->count);
}

/* Rows with a negative id are left out. */
static TF_Code unsorted_run(const tfc_call *k) {
    static const tfc_combiner combiners[] = {[TFC_FOLD_SUM] = TFC_COMBINE_ADD,
                                             [TFC_FOLD_PRODUCT] = TFC_COMBINE_MUL,
                                             [TFC_FOLD_MIN] = TFC_COMBINE_MIN,
                                             [TFC_FOLD_MAX] = TFC_COMBINE_MAX};
    tfc_fold fold = *(const tfc_fold *)k->data;
    tfc_tensor *out = k->out[0];
    const int64_t *ids = tfc_input_indices(k, 1);
    if (!ids)
        return TF_RESOURCE_EXHAUSTED;
    size_t count = k->in[0]->count > 0 ? k->in[1]->count : 0;
    for (size_t i = 0; i < count; i++)
        if (ids[i] >= out->shape.dims[0])
            return tfc_invalid(k, "segment id %" PRId64 " is not below the %" PRId64 " segments", ids[i],
                               out->shape.dims[0]);
    TFC_TRY(fill_unsorted(k, fold, out));
    return tfc_scatter_rows(k, combiners[fold], out, k->in[0], ids, count,
                            tfc_dims_product(out->shape, 1, out->shape.rank));
}

#define UNSORTED(fold)                                                                                                 \
    .flags = TFC_OP_PURE, .shape = unsorted_shape, .run = unsorted_run, .data = &(const tfc_fold) {                    \
        fold                                                                                                           \
    }

const tfc_op tfc_op_UnsortedSegmentSum = {UNSORTED(TFC_FOLD_SUM), .grad = tfc_segment_sum_grad};
const tfc_op tfc_op_UnsortedSegmentProd = {UNSORTED(TFC_FOLD_PRODUCT)};
const tfc_op tfc_op_UnsortedSegmentMin = {UNSORTED(TFC_FOLD_MIN), .grad = tfc_segment_extreme_grad};
const tfc_op tfc_op_UnsortedSegmentMax = {UNSORTED(TFC_FOLD_MAX), .grad = tfc_segment_extreme_grad};
