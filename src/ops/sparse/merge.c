/* Arithmetic on two sparse tensors, whose entries are in row-major order. */
#include <math.h>

#include "compute/arithmetic.h"
#include "compute/gather.h"
#include "compute/sparse.h"
#include "compute/temporary.h"

/* The entries of either tensor, and which entry of each that is, or -1. */
typedef struct sparse_union {
    size_t count;
    int64_t *indices, *from[2];
} sparse_union;

static TF_Code unite(const tfc_call *k, tfc_sparse a, tfc_sparse b, sparse_union *u) {
    const size_t most = a.count + b.count;
    const int rank = a.shape.rank;
    TFC_TRY(tfc_new_ints(k, most * (size_t)rank, &u->indices));
    TFC_TRY(tfc_new_ints(k, most, &u->from[0]));
    TFC_TRY(tfc_new_ints(k, most, &u->from[1]));
    int64_t *index = u->indices;
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count || j < b.count; count++) {
        const int64_t *left = tfc_sparse_index(&a, i), *right = tfc_sparse_index(&b, j);
        const int order = i == a.count ? 1 : j == b.count ? -1 : tfc_compare_indices(left, right, rank);
        for (int axis = 0; axis < rank; axis++)
            *index++ = (order <= 0 ? left : right)[axis];
        u->from[0][count] = order <= 0 ? (int64_t)i++ : -1;
        u->from[1][count] = order >= 0 ? (int64_t)j++ : -1;
    }
    u->count = count;
    return TF_OK;
}

/* Combines the two input tensors at each entry of their union, with zero for a value that one lacks. */
static TF_Code combine(const tfc_call *k, tfc_arithmetic operation, sparse_union *u, tfc_sparse *result) {
    tfc_sparse in[2];
    tfc_tensor *values[2];
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &in[0]));
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(3), &in[1]));
    if (!tfc_shape_equal(in[0].shape, in[1].shape))
        return tfc_invalid(k, "the sparse shapes %s and %s differ", TFC_SHAPE_TEXT(in[0].shape),
                           TFC_SHAPE_TEXT(in[1].shape));
    const tfc_loop loop = tfc_arithmetic_loop(k->isa, operation, in[0].values->dtype);
    if (!loop)
        return tfc_unsupported_dtype(k, in[0].values->dtype);
    TFC_TRY(unite(k, in[0], in[1], u));
    for (int i = 0; i < 2; i++) {
        TF_DataType dtype = in[i].values->dtype;
        TFC_TRY(tfc_scratch_tensor(k, dtype, TFC_SHAPE((int64_t)u->count), &values[i]));
        TFC_TRY(tfc_gather_rows(k, dtype, values[i]->data, in[i].values->data, u->from[i], u->count, 1));
    }
    *result = (tfc_sparse){u->count, u->indices, values[0], in[0].shape};
    tfc_combine(loop, u->count, values[0]->data, values[1]->data, values[0]->data);
    return TF_OK;
}

static tfc_sparse_ports result_ports(int output_count) {
    return (tfc_sparse_ports){0, 1, output_count > 2 ? 2 : TFC_NO_PORT};
}

static TF_Code merge_shape(tfc_infer *c) {
    tfc_sparse_size a, b;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &a));
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(3), &b));
    TFC_TRY(tfc_merge_dims(c, a.rank, b.rank, &a.rank));
    TFC_TRY(tfc_require_scalars(c, 6, c->input_count - 6));
    return tfc_set_sparse_shapes(c, result_ports(c->output_count), TFC_UNKNOWN, a.rank);
}

static TF_Code extreme_run(const tfc_call *k) {
    sparse_union u;
    tfc_sparse result;
    TFC_TRY(combine(k, *(const tfc_arithmetic *)k->data, &u, &result));
    TFC_TRY(
        tfc_tensor_from(TF_INT64, TFC_SHAPE((int64_t)u.count, result.shape.rank), u.indices, &k->out[0], k->status));
    return tfc_share_output(k, 1, result.values);
}

/* A sum is dropped if it is smaller than the threshold. An entry of just one tensor never is. */
static TF_Code add_run(const tfc_call *k) {
    sparse_union u;
    tfc_sparse sum;
    const tfc_tensor *wide;
    int64_t *kept;
    TFC_TRY(combine(k, TFC_ADD, &u, &sum));
    const bool is_complex = tfc_dtype_is(sum.values->dtype, TFC_COMPLEXES);
    TFC_TRY(tfc_cast_tensor(k, sum.values, is_complex ? TF_COMPLEX128 : TF_DOUBLE, &wide));
    TFC_TRY(tfc_new_ints(k, u.count, &kept));
    const double *sums = wide->data, threshold = tfc_tensor_real(k->in[6], 0);
    size_t count = 0;
    for (size_t i = 0; i < u.count; i++) {
        const double size = is_complex ? hypot(sums[2 * i], sums[2 * i + 1]) : fabs(sums[i]);
        kept[count] = (int64_t)i;
        count += (u.from[0][i] < 0) | (u.from[1][i] < 0) | (size >= threshold);
    }
    return tfc_output_entries(k, tfc_ports_from(0), &sum, kept, count, sum.shape);
}

static const tfc_arithmetic maximum = TFC_MAXIMUM, minimum = TFC_MINIMUM;

const tfc_op tfc_op_SparseAdd = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = merge_shape, .run = add_run};
const tfc_op tfc_op_SparseSparseMaximum = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = merge_shape, .run = extreme_run, .data = &maximum};
const tfc_op tfc_op_SparseSparseMinimum = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = merge_shape, .run = extreme_run, .data = &minimum};

static const tfc_sparse_ports sum_ports = {3, 0, TFC_NO_PORT};

static tfc_sparse_ports term_ports(int term) {
    return (tfc_sparse_ports){1 + term, TFC_NO_PORT, TFC_NO_PORT};
}

static TF_Code add_grad_shape(tfc_infer *c) {
    tfc_sparse_size sum, size;
    TFC_TRY(tfc_require_sparse(c, sum_ports, &sum));
    for (int term = 0; term < 2; term++) {
        TFC_TRY(tfc_require_sparse(c, term_ports(term), &size));
        TFC_TRY(tfc_merge_dims(c, sum.rank, size.rank, &sum.rank));
        TFC_TRY(tfc_set_output_shape(c, term, TFC_SHAPE(size.count)));
    }
    return TF_OK;
}

/* Which entry of the sum each of the term's went into, or -1 if it was dropped. */
static void find_in_sum(tfc_sparse term, tfc_sparse sum, int64_t *found) {
    const int rank = sum.shape.rank;
    const int64_t *wanted = term.indices, *next = sum.indices;
    size_t i = 0;
    for (size_t j = 0; i < term.count && j < sum.count;) {
        const int order = tfc_compare_indices(wanted, next, rank);
        if (order <= 0) {
            found[i++] = order == 0 ? (int64_t)j : -1;
            wanted += rank;
        }
        if (order >= 0) {
            j++;
            next += rank;
        }
    }
    for (; i < term.count; i++)
        found[i] = -1;
}

static TF_Code add_grad_run(const tfc_call *k) {
    tfc_sparse sum, entries;
    TFC_TRY(tfc_read_sparse(k, sum_ports, &sum));
    for (int term = 0; term < 2; term++) {
        int64_t *found;
        TFC_TRY(tfc_read_sparse(k, term_ports(term), &entries));
        TFC_TRY(tfc_new_ints(k, entries.count, &found));
        find_in_sum(entries, sum, found);
        TFC_TRY(tfc_gather_rows(k, sum.values->dtype, k->out[term]->data, sum.values->data, found, entries.count, 1));
    }
    return TF_OK;
}

const tfc_op tfc_op_SparseAddGrad = {.flags = TFC_OP_PURE, .shape = add_grad_shape, .run = add_grad_run};
