/* Selection by rank along the last axis. Of equal elements, the earlier ranks higher. */
#include <inttypes.h>
#include <math.h>

#include "base/short_copy.h"
#include "compute/selection.h"
#include "ops/reduce/top_k_nan.h"

typedef struct rows_job {
    const tfc_call *k;
    tfc_selection selection;
} rows_job;

static TF_Code select_rows(const tfc_call *k, size_t count, bool keeps_least, tfc_task task) {
    const size_t length = (size_t)tfc_shape_dim(k->in[0]->shape, -1), rows = k->in[0]->count / length;
    rows_job job = {k, {.dtype = k->in[0]->dtype, .length = length, .count = count, .keeps_least = keeps_least}};
    TFC_TRY(tfc_start_selection(k, rows, &job.selection));
    tfc_parallel_for(k->pool, rows, 4 * length + 50 * count, task, &job);
    return TF_OK;
}

/* Fills one row of each output. */
static void store_row(const tfc_call *k, size_t row, size_t count, const tfc_keyed *best) {
    const size_t size = tfc_dtype_size(k->in[0]->dtype), length = (size_t)tfc_shape_dim(k->in[0]->shape, -1);
    const char *from = tfc_tensor_at(k->in[0], row * length);
    char *to = tfc_tensor_at(k->out[0], row * count);
    for (size_t i = 0; i < count; i++)
        tfc_copy_short(to + i * size, from + best[i].index * size, size);
    for (size_t i = 0; k->output_count > 1 && i < count; i++)
        tfc_tensor_set_int(k->out[1], row * count + i, (int64_t)best[i].index);
}

/* Reads a count from input 1, unless the op has it as the attribute k. With `margin` more it must fit in a row. */
static TF_Code read_count(tfc_infer *c, int64_t margin, int64_t *count) {
    bool known = true;
    *count = c->input_count > 1 ? TFC_UNKNOWN : tfc_attr_int(c->attrs, "k");
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    if (c->input_count > 1) {
        TFC_TRY(tfc_require_rank(c, 1, 0));
        TFC_TRY(tfc_input_int(c, 1, count, &known));
    }
    int64_t length = tfc_shape_dim(tfc_input_shape(c, 0), -1);
    if (known && (*count < 0 || (length != TFC_UNKNOWN && *count > length - margin)))
        return tfc_invalid(c, "rank %" PRId64 " is outside the rows of shape %s", *count,
                           TFC_SHAPE_TEXT(tfc_input_shape(c, 0)));
    return TF_OK;
}

/* ---- TopK ---- */

static TF_Code top_k_shape(tfc_infer *c) {
    int64_t count, *dims;
    TFC_TRY(read_count(c, 0, &count));
    TFC_TRY(tfc_edit_output_shape(c, 0, tfc_input_shape(c, 0), &dims));
    if (dims)
        dims[c->out[0].shape.rank - 1] = count;
    c->out[1].shape = c->out[0].shape;
    return TF_OK;
}

static void top_k_rows(void *context, size_t begin, size_t end, int worker) {
    const rows_job *job = context;
    const tfc_selection *s = &job->selection;
    for (size_t row = begin; row < end; row++)
        store_row(job->k, row, s->count, tfc_select_in_order(s, tfc_tensor_at(job->k->in[0], row * s->length), worker));
}

/* NaN has ranked highest so far, so it leads each row that holds one. */
static TF_Code redo_rows_with_nan(const tfc_call *k, size_t count) {
    const tfc_tensor *x = k->in[0];
    const size_t length = (size_t)tfc_shape_dim(x->shape, -1);
    double *values = NULL;
    tfc_keyed *best = NULL;
    for (size_t row = 0; row * length < x->count; row++) {
        if (!isnan(tfc_tensor_real(k->out[0], row * count)))
            continue;
        if (!values &&
            !((values = tfc_scratch(k, length, sizeof *values)) && (best = tfc_scratch(k, count + 1, sizeof *best))))
            return TF_RESOURCE_EXHAUSTED;
        tfc_convert(length, x->dtype, tfc_tensor_at(x, row * length), TF_DOUBLE, values);
        if (tfc_rank_despite_nan(x->dtype, values, length, count, best))
            store_row(k, row, count, best);
    }
    return TF_OK;
}

static TF_Code top_k_run(const tfc_call *k) {
    if (k->out[0]->count == 0)
        return TF_OK;
    const size_t count = (size_t)tfc_shape_dim(k->out[0]->shape, -1);
    TFC_TRY(select_rows(k, count, false, top_k_rows));
    return tfc_dtype_is(k->in[0]->dtype, TFC_FLOATS | TFC_HALVES) ? redo_rows_with_nan(k, count) : TF_OK;
}

const tfc_op tfc_op_TopK = {.flags = TFC_OP_PURE, .shape = top_k_shape, .run = top_k_run};
const tfc_op tfc_op_TopKV2 = {.flags = TFC_OP_PURE, .shape = top_k_shape, .run = top_k_run};

/* On a CPU, as in TensorFlow, ApproxTopK is exact and finds only the greatest along the last axis. */
static TF_Code approximate_shape(tfc_infer *c) {
    const int64_t axis = tfc_attr_int(c->attrs, "reduction_dimension");
    const int rank = tfc_input_shape(c, 0).rank;
    if ((axis != -1 && rank >= 0 && axis != rank - 1) || !tfc_attr_bool(c->attrs, "is_max_k"))
        return tfc_when_run(
            c, tfc_fail(c->status, TF_UNIMPLEMENTED, "only the greatest along the last axis can be found"));
    return top_k_shape(c);
}

const tfc_op tfc_op_ApproxTopK = {.flags = TFC_OP_PURE, .shape = approximate_shape, .run = top_k_run};

/* ---- NthElement ---- */

static TF_Code nth_shape(tfc_infer *c) {
    int64_t n;
    TFC_TRY(read_count(c, 1, &n));
    c->out[0].shape = tfc_shape_slice(tfc_input_shape(c, 0), 0, tfc_input_shape(c, 0).rank - 1);
    return TF_OK;
}

static void nth_rows(void *context, size_t begin, size_t end, int worker) {
    const rows_job *job = context;
    const tfc_selection *s = &job->selection;
    for (size_t row = begin; row < end; row++)
        store_row(job->k, row, 1, &tfc_select(s, tfc_tensor_at(job->k->in[0], row * s->length), worker)[s->count - 1]);
}

/* Counts from the nearer end, to keep fewer. */
static TF_Code nth_run(const tfc_call *k) {
    if (k->out[0]->count == 0)
        return TF_OK;
    size_t before = (size_t)tfc_tensor_int(k->in[1], 0),
           after = (size_t)tfc_shape_dim(k->in[0]->shape, -1) - 1 - before;
    return select_rows(k, TFC_MIN(before, after) + 1, (before <= after) != tfc_attr_bool(k->attrs, "reverse"),
                       nth_rows);
}

const tfc_op tfc_op_NthElement = {.flags = TFC_OP_PURE, .shape = nth_shape, .run = nth_run};

/* ---- InTopK ---- */

static TF_Code in_top_k_shape(tfc_infer *c) {
    tfc_shape predictions, targets;
    TFC_TRY(tfc_input_with_rank(c, 0, 2, &predictions));
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &targets));
    TFC_TRY(tfc_require_scalars(c, 2, c->input_count - 2));
    return tfc_merge_shapes(c, tfc_shape_slice(predictions, 0, 1), targets, &c->out[0].shape);
}

/* Ties count in the target's favour. A row that is not all finite has no ranking. */
static bool is_in_top(size_t classes, const float *scores, int64_t target, int64_t count) {
    if (target < 0 || (uint64_t)target >= classes)
        return false;
    const float score = scores[target];
    int64_t better = 0;
    bool is_finite = true;
    for (size_t i = 0; i < classes && better < count; i++) {
        better += scores[i] > score;
        is_finite &= isfinite(scores[i]) != 0;
    }
    return is_finite && better < count;
}

static TF_Code in_top_k_run(const tfc_call *k) {
    size_t classes = (size_t)k->in[0]->shape.dims[1];
    int64_t count = k->input_count > 2 ? tfc_tensor_int(k->in[2], 0) : tfc_attr_int(k->attrs, "k");
    const int64_t *targets = tfc_input_indices(k, 1);
    if (!targets)
        return TF_RESOURCE_EXHAUSTED;
    const float *scores = k->in[0]->data;
    bool *results = k->out[0]->data;
    for (size_t i = 0, rows = k->out[0]->count; i < rows; i++)
        results[i] = is_in_top(classes, scores + i * classes, targets[i], count);
    return TF_OK;
}

const tfc_op tfc_op_InTopK = {.flags = TFC_OP_PURE, .shape = in_top_k_shape, .run = in_top_k_run};
const tfc_op tfc_op_InTopKV2 = {.flags = TFC_OP_PURE, .shape = in_top_k_shape, .run = in_top_k_run};
