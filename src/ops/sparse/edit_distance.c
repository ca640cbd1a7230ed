/* EditDistance: the Levenshtein distance between the rows of two sparse tensors. */
#include <math.h>

#include "compute/shapes.h"
#include "compute/sparse.h"
#include "compute/strings.h"
#include "compute/temporary.h"

typedef struct sequence {
    const tfc_tensor *values;
    size_t first, length;
} sequence;

static bool are_equal(const tfc_tensor *a, size_t i, const tfc_tensor *b, size_t j) {
    if (a->dtype == TF_STRING)
        return tfc_bytes_equal(tfc_string_at(a, i), tfc_string_at(b, j));
    if (tfc_dtype_is(a->dtype, TFC_FLOATS | TFC_HALVES))
        return tfc_tensor_real(a, i) == tfc_tensor_real(b, j);
    return memcmp(tfc_tensor_at(a, i), tfc_tensor_at(b, j), tfc_dtype_size(a->dtype)) == 0;
}

/* costs[j] is the distance between the part of `a` seen so far and the first j elements of `b`. */
static int64_t distance(sequence a, sequence b, int64_t *costs) {
    for (size_t j = 0; j <= b.length; j++)
        costs[j] = (int64_t)j;
    for (size_t i = 0; i < a.length; i++) {
        int64_t diagonal = costs[0]++;
        for (size_t j = 0; j < b.length; j++) {
            int64_t substituted = diagonal + !are_equal(a.values, a.first + i, b.values, b.first + j);
            diagonal = costs[j + 1];
            costs[j + 1] = TFC_MIN(substituted, TFC_MIN(diagonal, costs[j]) + 1);
        }
    }
    return costs[b.length];
}

static TF_Code edit_distance_shape(tfc_infer *c) {
    tfc_sparse_size sizes[2];
    tfc_shape shapes[2];
    for (int i = 0; i < 2; i++) {
        TFC_TRY(tfc_require_sparse(c, tfc_ports_from(3 * i), &sizes[i]));
        TFC_TRY(tfc_input_as_shape(c, 3 * i + 2, &shapes[i]));
    }
    int64_t rank, *dims;
    TFC_TRY(tfc_merge_dims(c, sizes[0].rank, sizes[1].rank, &rank));
    if (rank == TFC_UNKNOWN)
        return TF_OK;
    if (rank < 2)
        return tfc_invalid(c, "the sparse tensors must have rank 2 or more");
    TFC_TRY(tfc_new_output_shape(c, 0, rank - 1, &dims));
    for (int axis = 0; axis < rank - 1; axis++) {
        int64_t a = tfc_shape_dim(shapes[0], axis), b = tfc_shape_dim(shapes[1], axis);
        dims[axis] = a < 0 || b < 0 ? TFC_UNKNOWN : TFC_MAX(a, b);
    }
    return TF_OK;
}

/* Gives the row of the output that each entry belongs to. Positions within rows do not matter, only their order. */
static TF_Code read_rows(const tfc_call *k, int first_input, int64_t **rows) {
    tfc_sparse sparse;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(first_input), &sparse));
    TFC_TRY(tfc_concat_shapes(TFC_SHAPES_IN(k), k->out[0]->shape, TFC_SHAPE(INT64_MAX), &sparse.shape));
    return tfc_sparse_offsets(k, &sparse, k->out[0]->shape, 0, rows);
}

static void advance_to_row(sequence *s, const int64_t *rows, int64_t row) {
    s->first += s->length;
    s->length = 0;
    while (s->first + s->length < s->values->count && rows[s->first + s->length] == row)
        s->length++;
}

static TF_Code edit_distance_run(const tfc_call *k) {
    sequence hypothesis = {k->in[1]}, truth = {k->in[4]};
    int64_t *hypothesis_rows, *truth_rows, *costs;
    TFC_TRY(read_rows(k, 0, &hypothesis_rows));
    TFC_TRY(read_rows(k, 3, &truth_rows));
    TFC_TRY(tfc_new_ints(k, truth.values->count + 1, &costs));
    bool normalizes = tfc_attr_bool(k->attrs, "normalize");
    float *distances = k->out[0]->data;
    for (size_t row = 0; row < k->out[0]->count; row++) {
        advance_to_row(&hypothesis, hypothesis_rows, (int64_t)row);
        advance_to_row(&truth, truth_rows, (int64_t)row);
        distances[row] = (float)distance(hypothesis, truth, costs);
        if (normalizes && distances[row] > 0)
            distances[row] = truth.length ? distances[row] / (float)truth.length : INFINITY;
    }
    if (hypothesis.first + hypothesis.length < k->in[1]->count || truth.first + truth.length < k->in[4]->count)
        return tfc_invalid(k, "the sparse entries are out of order; SparseReorder sorts them");
    return TF_OK;
}

const tfc_op tfc_op_EditDistance = {.flags = TFC_OP_PURE, .shape = edit_distance_shape, .run = edit_distance_run};
