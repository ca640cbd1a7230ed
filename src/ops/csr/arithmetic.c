/* Sums and products of compressed matrices. */
#include <stdlib.h>

#include "compute/arithmetic.h"
#include "compute/held_tensors.h"
#include "compute/numbers.h"
#include "compute/product/sparse_product.h"
#include "compute/shapes.h"
#include "compute/strided.h"
#include "compute/temporary.h"
#include "ops/csr/csr.h"

/* ---- A row of a result, as a sum of weighted rows. Its memory grows with the terms, not with the columns. ---- */

typedef struct term {
    int64_t column;
    size_t place; /* Among the terms, so that they are added in one order on any system. */
    const void *weight, *value;
} term;

typedef TFC_VECTOR(term) terms;

static void free_terms(void *row) {
    tfc_vector_free((terms *)row);
}

static TF_Code new_terms(const tfc_call *k, terms **out) {
    *out = tfc_region_new(k->scratch, terms, 1);
    return *out && tfc_region_defer(k->scratch, free_terms, *out) ? TF_OK : tfc_out_of_memory(k->status);
}

static TF_Code add_terms(const tfc_call *k, terms *sum, const void *weight, const tfc_csr *m, int64_t row) {
    for (int64_t i = m->starts[row]; i < m->starts[row + 1]; i++) {
        const term added = {m->entries.items[i].column, sum->count, weight, tfc_csr_value(m, i)};
        if (!tfc_vector_push(sum, added))
            return tfc_out_of_memory(k->status);
    }
    return TF_OK;
}

static int compare_terms(const void *a, const void *b) {
    const term *x = a, *y = b;
    if (x->column != y->column)
        return x->column < y->column ? -1 : 1;
    return (x->place > y->place) - (x->place < y->place);
}

/* Appends the sum to `m`, and empties it. */
static TF_Code append_sum(const tfc_call *k, terms *sum, tfc_csr *m, int64_t row) {
    tfc_loop add = tfc_arithmetic_loops[TFC_ADD][m->dtype], multiply = tfc_arithmetic_loops[TFC_MUL][m->dtype];
    if (sum->count > 1)
        qsort(sum->items, sum->count, sizeof(term), compare_terms);
    for (size_t i = 0; i < sum->count;) {
        union {
            float singles[2];
            double doubles[2];
        } total = {.doubles = {0}}, product;
        int64_t column = sum->items[i].column;
        for (; i < sum->count && sum->items[i].column == column; i++) {
            tfc_combine(multiply, 1, sum->items[i].weight, sum->items[i].value, &product);
            tfc_combine(add, 1, &total, &product, &total);
        }
        TFC_TRY(tfc_csr_append(k, m, row, column, &total));
    }
    sum->count = 0;
    return tfc_check_interruption(k->interruption, k->status);
}

/* ---- Sums and multiples ---- */

static TF_Code add_shape(tfc_infer *c) {
    tfc_shape shape;
    TFC_TRY(tfc_require_scalars(c, 2, 2));
    TFC_TRY(tfc_merge_shapes(c, tfc_csr_input_shape(c, 0), tfc_csr_input_shape(c, 1), &shape));
    return tfc_set_csr_output(c, shape);
}

static TF_Code add_run(const tfc_call *k) {
    const tfc_csr *a, *b;
    tfc_csr *c;
    terms *sum;
    TFC_TRY(tfc_input_csr(k, 0, &a));
    TFC_TRY(tfc_input_csr(k, 1, &b));
    if (!tfc_shape_equal(TFC_CSR_SHAPE(a), TFC_CSR_SHAPE(b)))
        return tfc_invalid(k, "shapes %s and %s differ", TFC_SHAPE_TEXT(TFC_CSR_SHAPE(a)),
                           TFC_SHAPE_TEXT(TFC_CSR_SHAPE(b)));
    TFC_TRY(tfc_csr_new(k, TFC_CSR_SHAPE(a), &c));
    TFC_TRY(new_terms(k, &sum));
    for (int64_t row = 0; row < c->batch * c->rows; row++) {
        TFC_TRY(add_terms(k, sum, k->in[2]->data, a, row));
        TFC_TRY(add_terms(k, sum, k->in[3]->data, b, row));
        TFC_TRY(append_sum(k, sum, c, row));
    }
    return tfc_output_csr(k, c);
}

const tfc_op tfc_op_SparseMatrixAdd = TFC_CSR_OP(add_shape, add_run);

static TF_Code scale_run(const tfc_call *k) {
    const tfc_tensor *factors = k->in[1];
    const tfc_csr *a;
    tfc_csr *c;
    TFC_TRY(tfc_input_csr(k, 0, &a));
    bool is_scalar = factors->shape.rank == 0;
    if (!is_scalar && (a->rank != 3 || !tfc_shape_equal(factors->shape, TFC_SHAPE(a->batch, 1, 1))))
        return tfc_fail(k->status, TF_UNIMPLEMENTED, "b must be a scalar, or one for each matrix, not of shape %s",
                        TFC_SHAPE_TEXT(factors->shape));
    TFC_TRY(tfc_csr_copy(k, a, &c));
    for (int64_t i = 0; i < tfc_csr_count(c); i++) {
        const void *factor = tfc_tensor_at(factors, is_scalar ? 0 : (size_t)(c->entries.items[i].row / c->rows));
        tfc_combine(tfc_arithmetic_loops[TFC_MUL][c->dtype], 1, tfc_csr_value(c, i), factor, tfc_csr_value(c, i));
    }
    return tfc_output_csr(k, c);
}

const tfc_op tfc_op_SparseMatrixMul = TFC_CSR_OP(tfc_same_csr_shape, scale_run);

/* ---- Products ---- */

typedef struct operand_form {
    bool is_transposed, is_conjugated;
} operand_form;

static TF_Code read_form(tfc_attrs attrs, int input, operand_form *out, TF_Status *status) {
    bool is_transposed = tfc_attr_bool(attrs, input == 0 ? "transpose_a" : "transpose_b");
    bool is_adjoint = tfc_attr_bool(attrs, input == 0 ? "adjoint_a" : "adjoint_b");
    *out = (operand_form){is_transposed || is_adjoint, is_adjoint};
    if (is_transposed && is_adjoint)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "input %d cannot be both transposed and adjoint", input);
    return TF_OK;
}

/* Of the operands as they are multiplied. A batch of one serves every matrix of the other. */
static TF_Code product_of_shapes(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out) {
    *out = TFC_UNKNOWN_SHAPE;
    if (a.rank < 0 || b.rank < 0)
        return TF_OK;
    if (a.rank != b.rank)
        return tfc_invalid(c, "shapes %s and %s differ in rank", TFC_SHAPE_TEXT(a), TFC_SHAPE_TEXT(b));
    tfc_shape batch;
    TFC_TRY(tfc_merge_dims(c, tfc_shape_dim(a, -1), tfc_shape_dim(b, -2), &(int64_t){0}));
    TFC_TRY(tfc_broadcast_shapes(c, tfc_shape_slice(a, 0, a.rank - 2), tfc_shape_slice(b, 0, b.rank - 2), &batch));
    return tfc_concat_shapes(c, batch, TFC_SHAPE(tfc_shape_dim(a, -2), tfc_shape_dim(b, -1)), out);
}

static TF_Code infer_product(tfc_infer *c, tfc_shape b, tfc_shape *out) {
    tfc_shape operands[] = {tfc_csr_input_shape(c, 0), b};
    for (int i = 0; i < 2; i++) {
        operand_form form;
        TFC_TRY(read_form(c->attrs, i, &form, c->status));
        TFC_TRY(tfc_csr_swapped(c, operands[i], form.is_transposed, &operands[i]));
    }
    return product_of_shapes(c, operands[0], operands[1], out);
}

static TF_Code sparse_operand(const tfc_call *k, int input, const tfc_csr **out) {
    operand_form form;
    tfc_csr *transposed;
    TFC_TRY(read_form(k->attrs, input, &form, k->status));
    TFC_TRY(tfc_input_csr(k, input, out));
    if (!form.is_transposed)
        return TF_OK;
    TFC_TRY(tfc_csr_transpose(k, *out, form.is_conjugated, &transposed));
    *out = transposed;
    return TF_OK;
}

static TF_Code sparse_product_shape(tfc_infer *c) {
    tfc_shape shape;
    TFC_TRY(infer_product(c, tfc_csr_input_shape(c, 1), &shape));
    return tfc_set_csr_output(c, shape);
}

static TF_Code sparse_product_run(const tfc_call *k) {
    const tfc_csr *a, *b;
    tfc_csr *c;
    tfc_shape shape;
    terms *sum;
    TFC_TRY(sparse_operand(k, 0, &a));
    TFC_TRY(sparse_operand(k, 1, &b));
    TFC_TRY(product_of_shapes(TFC_SHAPES_IN(k), TFC_CSR_SHAPE(a), TFC_CSR_SHAPE(b), &shape));
    TFC_TRY(tfc_csr_new(k, shape, &c));
    TFC_TRY(new_terms(k, &sum));
    for (int64_t row = 0; row < c->batch * c->rows; row++) {
        int64_t a_row = row % (a->batch * a->rows), b_first_row = row / c->rows % b->batch * b->rows;
        for (int64_t i = a->starts[a_row]; i < a->starts[a_row + 1]; i++)
            TFC_TRY(add_terms(k, sum, tfc_csr_value(a, i), b, b_first_row + a->entries.items[i].column));
        TFC_TRY(append_sum(k, sum, c, row));
    }
    return tfc_output_csr(k, c);
}

const tfc_op tfc_op_SparseMatrixSparseMatMul = TFC_CSR_OP(sparse_product_shape, sparse_product_run);

static TF_Code dense_product_shape(tfc_infer *c) {
    tfc_shape shape;
    TFC_TRY(tfc_require_rank_in(c, 1, 2, 3));
    TFC_TRY(infer_product(c, tfc_input_shape(c, 1), &shape));
    return tfc_csr_swapped(c, shape, tfc_attr_bool(c->attrs, "transpose_output"), &c->out[0].shape);
}

/* The caller releases *out, even after a failure. */
static TF_Code swap_dense(const tfc_call *k, const tfc_tensor *x, tfc_tensor **out) {
    static const int64_t swapped[][3] = {{1, 0}, {0, 2, 1}};
    tfc_shape shape;
    TFC_TRY(tfc_csr_swapped(TFC_SHAPES_IN(k), x->shape, true, &shape));
    TFC_TRY(tfc_tensor_new(x->dtype, shape, out, k->status));
    return tfc_transpose(k, x->dtype, (*out)->data, x->data, x->shape, swapped[x->shape.rank - 2]);
}

static TF_Code dense_operand(const tfc_call *k, const tfc_tensor **out) {
    operand_form form;
    tfc_tensor *swapped = NULL;
    TFC_TRY(read_form(k->attrs, 1, &form, k->status));
    TF_Code code = form.is_transposed ? swap_dense(k, k->in[1], &swapped) : TF_OK;
    TFC_TRY(tfc_release_on_return(k, swapped));
    if (code == TF_OK && form.is_conjugated)
        tfc_conjugate_in_place(swapped);
    *out = swapped ? swapped : k->in[1];
    return code;
}

/* `c` starts as zeros. */
static TF_Code multiply_dense(const tfc_call *k, const tfc_csr *a, const tfc_tensor *b, tfc_tensor *c) {
    int64_t *order;
    if (c->count == 0 || b->count == 0)
        return TF_OK;
    TFC_TRY(tfc_new_iota(k, a->entries.count, &order));
    size_t rows = (size_t)a->rows, width = (size_t)tfc_shape_dim(c->shape, -1), b_size = (size_t)a->columns * width;
    for (size_t i = 0; i < c->count / (rows * width); i++) {
        tfc_sparse_product product = {.rows = {rows, a->starts + i % (size_t)a->batch * rows},
                                      .order = order,
                                      .columns = (const int64_t *)a->entries.items + 1,
                                      .values = a->values.items,
                                      .b = tfc_tensor_at(b, i % (b->count / b_size) * b_size),
                                      .c = tfc_tensor_at(c, i * rows * width),
                                      .width = width};
        tfc_add_sparse_product(k, c->dtype, &product);
    }
    return TF_OK;
}

static TF_Code dense_product_run(const tfc_call *k) {
    const tfc_csr *a;
    const tfc_tensor *b;
    tfc_shape shape;
    TFC_TRY(sparse_operand(k, 0, &a));
    TFC_TRY(dense_operand(k, &b));
    TFC_TRY(product_of_shapes(TFC_SHAPES_IN(k), TFC_CSR_SHAPE(a), b->shape, &shape));
    TFC_TRY(tfc_tensor_zeros(a->dtype, shape, &k->out[0], k->status));
    TFC_TRY(multiply_dense(k, a, b, k->out[0]));
    if (tfc_attr_bool(k->attrs, "conjugate_output"))
        tfc_conjugate_in_place(k->out[0]);
    if (!tfc_attr_bool(k->attrs, "transpose_output"))
        return TF_OK;
    tfc_tensor *product = k->out[0];
    k->out[0] = NULL;
    TFC_TRY(tfc_release_on_return(k, product));
    return swap_dense(k, product, &k->out[0]);
}

const tfc_op tfc_op_SparseMatrixMatMul = TFC_CSR_OP(dense_product_shape, dense_product_run);
