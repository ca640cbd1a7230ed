/* The softmax of each row's entries, in which those that are absent count as minus infinity, and its gradient. */
#include "compute/shapes.h"
#include "compute/softmax_terms.h"
#include "ops/csr/csr.h"

static double value_at(const tfc_csr *m, int64_t entry) {
    const void *value = tfc_csr_value(m, entry);
    return m->dtype == TF_FLOAT ? *(const float *)value : *(const double *)value;
}

static void set_value(tfc_csr *m, int64_t entry, double value) {
    tfc_convert(1, TF_DOUBLE, &value, m->dtype, tfc_csr_value(m, entry));
}

static TF_Code softmax_run(const tfc_call *k) {
    const tfc_csr *logits;
    tfc_csr *result;
    TFC_TRY(tfc_input_csr(k, 0, &logits));
    TFC_TRY(tfc_csr_copy(k, logits, &result));
    const size_t count = logits->entries.count;
    double *values = tfc_scratch(k, count, sizeof *values);
    if (!values)
        return TF_RESOURCE_EXHAUSTED;
    tfc_convert(count, logits->dtype, logits->values.items, TF_DOUBLE, values);
    for (int64_t row = 0; row < logits->batch * logits->rows; row++) {
        const size_t length = (size_t)(logits->starts[row + 1] - logits->starts[row]);
        double *entries = values + logits->starts[row];
        tfc_softmax_doubles(k->isa, 1, length, entries, entries, NULL);
    }
    tfc_convert(count, TF_DOUBLE, values, result->dtype, result->values.items);
    return tfc_output_csr(k, result);
}

const tfc_op tfc_op_SparseMatrixSoftmax = TFC_CSR_OP(tfc_same_csr_shape, softmax_run);

/* The value in that column of a row whose columns ascend, or 0. The search goes on from *entry. */
static double seek(const tfc_csr *m, int64_t row, int64_t column, int64_t *entry) {
    while (*entry < m->starts[row + 1] && m->entries.items[*entry].column < column)
        ++*entry;
    return *entry < m->starts[row + 1] && m->entries.items[*entry].column == column ? value_at(m, *entry) : 0;
}

static TF_Code gradient_run(const tfc_call *k) {
    const tfc_csr *y, *dy;
    tfc_csr *dx;
    tfc_shape shape;
    TFC_TRY(tfc_input_csr(k, 0, &y));
    TFC_TRY(tfc_input_csr(k, 1, &dy));
    TFC_TRY(tfc_merge_shapes(TFC_SHAPES_IN(k), TFC_CSR_SHAPE(y), TFC_CSR_SHAPE(dy), &shape));
    TFC_TRY(tfc_csr_copy(k, y, &dx));
    for (int64_t row = 0; row < y->batch * y->rows; row++) {
        double inner = 0;
        for (int64_t i = y->starts[row], j = dy->starts[row]; i < y->starts[row + 1]; i++)
            inner += value_at(y, i) * seek(dy, row, y->entries.items[i].column, &j);
        for (int64_t i = y->starts[row], j = dy->starts[row]; i < y->starts[row + 1]; i++)
            set_value(dx, i, value_at(y, i) * (seek(dy, row, y->entries.items[i].column, &j) - inner));
    }
    return tfc_output_csr(k, dx);
}

const tfc_op tfc_op_SparseMatrixSoftmaxGrad = TFC_CSR_OP(tfc_same_csr_shape, gradient_run);
