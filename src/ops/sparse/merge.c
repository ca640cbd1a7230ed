/* Arithmetic on two sparse tensors, whose entries are in row-major order. */
#include <complex.h>

#include "compute/gather.h"
#include "compute/scatter.h"
#include "compute/sparse.h"
#include "compute/temporary.h"

/* The entries of either tensor, and which entry of each that is, or -1. */
typedef struct sparse_union {
    size_t count;
    int64_t *indices, *from[2];
} sparse_union;

static TF_Code unite(const tfc_call *k, const tfc_sparse *a, const tfc_sparse *b, sparse_union *u) {
    size_t most = a->count + b->count, rank = (size_t)a->shape.rank, i = 0, j = 0;
    TFC_TRY(tfc_new_ints(k, most * rank, &u->indices));
    TFC_TRY(tfc_new_ints(k, most, &u->from[0]));
    TFC_TRY(tfc_new_ints(k, most, &u->from[1]));
    for (u->count = 0; i < a->count || j < b->count; u->count++) {
        const int64_t *left = tfc_sparse_index(a, i), *right = tfc_sparse_index(b, j);
        int order = i == a->count ? 1 : j == b->count ? -1 : tfc_compare_indices(left, right, a->shape.rank);
        tfc_copy(u->indices + u->count * rank, order <= 0 ? left : right, rank * sizeof(int64_t));
        u->from[0][u->count] = order <= 0 ? (int64_t)i++ : -1;
        u->from[1][u->count] = order >= 0 ? (int64_t)j++ : -1;
    }
    return TF_OK;
}

/* Combines the two input tensors at each entry of their union, with zero for a value that one lacks. */
static TF_Code combine(const tfc_call *k, tfc_combiner combiner, sparse_union *u, tfc_sparse *result) {
    tfc_sparse in[2];
    tfc_tensor *values[2];
    int64_t *in_order;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &in[0]));
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(3), &in[1]));
    if (!tfc_shape_equal(in[0].shape, in[1].shape))
        return tfc_invalid(k, "the sparse shapes %s and %s differ", TFC_SHAPE_TEXT(in[0].shape),
                           TFC_SHAPE_TEXT(in[1].shape));
    TFC_TRY(unite(k, &in[0], &in[1], u));
    for (int i = 0; i < 2; i++) {
        TF_DataType dtype = in[i].values->dtype;
        TFC_TRY(tfc_scratch_tensor(k, dtype, TFC_SHAPE((int64_t)u->count), &values[i]));
        TFC_TRY(tfc_gather_rows(k, dtype, values[i]->data, in[i].values->data, u->from[i], u->count, 1));
    }
    TFC_TRY(tfc_new_iota(k, u->count, &in_order));
    *result = (tfc_sparse){u->count, u->indices, values[0], in[0].shape};
    return tfc_scatter_rows(k, combiner, values[0], values[1], in_order, u->count, 1);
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
    int64_t *all;
    TFC_TRY(combine(k, *(const tfc_combiner *)k->data, &u, &result));
    TFC_TRY(tfc_new_iota(k, u.count, &all));
    return tfc_output_entries(k, result_ports(k->output_count), &result, all, u.count, result.shape);
}

/* A sum is dropped if it is smaller than the threshold. An entry of just one tensor never is. */
static TF_Code add_run(const tfc_call *k) {
    sparse_union u;
    tfc_sparse sum;
    const tfc_tensor *wide;
    int64_t *kept;
    TFC_TRY(combine(k, TFC_COMBINE_ADD, &u, &sum));
    TFC_TRY(tfc_cast_tensor(k, sum.values, TF_COMPLEX128, &wide));
    TFC_TRY(tfc_new_ints(k, u.count, &kept));
    const double _Complex *sums = wide->data;
    double threshold = tfc_tensor_real(k->in[6], 0);
    size_t count = 0;
    for (size_t i = 0; i < u.count; i++)
        if (u.from[0][i] < 0 || u.from[1][i] < 0 || cabs(sums[i]) >= threshold)
            kept[count++] = (int64_t)i;
    return tfc_output_entries(k, tfc_ports_from(0), &sum, kept, count, sum.shape);
}

static const tfc_combiner maximum = TFC_COMBINE_MAX, minimum = TFC_COMBINE_MIN;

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

static TF_Code add_grad_run(const tfc_call *k) {
    tfc_sparse sum, entries;
    TFC_TRY(tfc_read_sparse(k, sum_ports, &sum));
    for (int term = 0; term < 2; term++) {
        sparse_union u;
        TFC_TRY(tfc_read_sparse(k, term_ports(term), &entries));
        TFC_TRY(unite(k, &entries, &sum, &u));
        size_t count = 0;
        for (size_t i = 0; i < u.count; i++)
            if (u.from[0][i] >= 0)
                u.from[1][count++] = u.from[1][i];
        TFC_TRY(tfc_gather_rows(k, sum.values->dtype, k->out[term]->data, sum.values->data, u.from[1], count, 1));
    }
    return TF_OK;
}

const tfc_op tfc_op_SparseAddGrad = {.flags = TFC_OP_PURE, .shape = add_grad_shape, .run = add_grad_run};
