/* Matrix products with a sparse operand. */
#include <inttypes.h>

#include "compute/numbers.h"
#include "compute/product/product.h"
#include "compute/product/sparse_product.h"
#include "compute/sparse.h"
#include "compute/splits.h"
#include "compute/strided.h"

static TF_Code set_product_shape(tfc_infer *c, tfc_shape a, bool flips_a, tfc_shape b, bool flips_b) {
    if (!tfc_shape_compatible(TFC_SHAPE(tfc_shape_dim(a, !flips_a)), TFC_SHAPE(tfc_shape_dim(b, flips_b))))
        return tfc_invalid(c, "matrices of shapes %s and %s cannot be multiplied so", TFC_SHAPE_TEXT(a),
                           TFC_SHAPE_TEXT(b));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(tfc_shape_dim(a, flips_a), tfc_shape_dim(b, !flips_b)));
}

static TF_Code sparse_dense_shape(tfc_infer *c) {
    tfc_sparse_size size;
    tfc_shape a;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    if (size.rank != TFC_UNKNOWN && size.rank != 2)
        return tfc_invalid(c, "the sparse tensor must be a matrix, but has rank %" PRId64, size.rank);
    TFC_TRY(tfc_input_as_shape(c, 2, &a));
    TFC_TRY(tfc_require_rank(c, 3, 2));
    return set_product_shape(c, a, tfc_attr_bool(c->attrs, "adjoint_a"), tfc_input_shape(c, 3),
                             tfc_attr_bool(c->attrs, "adjoint_b"));
}

/* The conjugate of a vector, or the adjoint of a matrix. */
static TF_Code adjoint_of(const tfc_call *k, const tfc_tensor *tensor, const void **out) {
    tfc_tensor *copy;
    TFC_TRY(tfc_scratch_tensor(k, tensor->dtype, tensor->shape, &copy));
    const int64_t swapped[] = {1, 0};
    TFC_TRY(tfc_transpose(k, tensor->dtype, copy->data, tensor->data, tensor->shape, swapped + 2 - tensor->shape.rank));
    tfc_conjugate_in_place(copy);
    *out = copy->data;
    return TF_OK;
}

static TF_Code sparse_dense_run(const tfc_call *k) {
    tfc_tensor *c = k->out[0];
    if (!tfc_has_sparse_product(c->dtype))
        return tfc_unsupported_dtype(k, c->dtype);
    if (c->count == 0)
        return TF_OK;
    bool flips_a = tfc_attr_bool(k->attrs, "adjoint_a");
    size_t rows = (size_t)c->shape.dims[0];
    tfc_sparse a;
    int64_t *order;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &a));
    TFC_TRY(tfc_check_sparse_bounds(k, &a));
    tfc_sparse_product p = {.columns = a.indices + !flips_a,
                            .values = a.values->data,
                            .b = k->in[3]->data,
                            .c = c->data,
                            .width = (size_t)c->shape.dims[1]};
    TFC_TRY(tfc_group_entries(k, a.indices + flips_a, 2, a.count, rows, &p.rows, &order));
    p.order = order;
    if (flips_a)
        TFC_TRY(adjoint_of(k, a.values, &p.values));
    if (tfc_attr_bool(k->attrs, "adjoint_b"))
        TFC_TRY(adjoint_of(k, k->in[3], &p.b));
    tfc_clear_elements(c->dtype, c->data, c->count);
    tfc_add_sparse_product(k, c->dtype, &p);
    return TF_OK;
}

const tfc_op tfc_op_SparseTensorDenseMatMul = {
    .flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = sparse_dense_shape, .run = sparse_dense_run};

/* SparseMatMul's operands are dense, and only said to hold many zeros. */
static TF_Code hinted_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 2));
    TFC_TRY(tfc_require_rank(c, 1, 2));
    return set_product_shape(c, tfc_input_shape(c, 0), tfc_attr_bool(c->attrs, "transpose_a"), tfc_input_shape(c, 1),
                             tfc_attr_bool(c->attrs, "transpose_b"));
}

static TF_Code hinted_run(const tfc_call *k) {
    const tfc_tensor *a = k->in[0], *b = k->in[1], *c = k->out[0];
    bool flips_a = tfc_attr_bool(k->attrs, "transpose_a"), flips_b = tfc_attr_bool(k->attrs, "transpose_b");
    tfc_product product = {.dtype = TF_FLOAT,
                           .m = (size_t)c->shape.dims[0],
                           .n = (size_t)c->shape.dims[1],
                           .depth = (size_t)a->shape.dims[!flips_a],
                           .a = tfc_dense_factor(a->data, (size_t)a->shape.dims[1], flips_a),
                           .b = tfc_dense_factor(b->data, (size_t)b->shape.dims[1], flips_b),
                           .c = c->data,
                           .c_stride = (size_t)c->shape.dims[1]};
    return tfc_multiply(k, &product);
}

const tfc_op tfc_op_SparseMatMul = {.flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = hinted_shape, .run = hinted_run};
