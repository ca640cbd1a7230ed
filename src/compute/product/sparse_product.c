/* The typed loops of the product of a sparse matrix and a dense one. */
#include "compute/product/sparse_product.h"

#define TFC_TEMPLATE "compute/product/sparse_product.inc"
#define TFC_KINDS (TFC_FLOATS | TFC_COMPLEXES | TFC_SIGNED)
#include "tensor/each_type.h"

static const tfc_task tasks[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(multiply_rows), TFC_BY_COMPLEXES(multiply_rows),
                                                TFC_BY_SIGNED(multiply_rows)};

bool tfc_has_sparse_product(TF_DataType dtype) {
    return tasks[dtype] != NULL;
}

void tfc_add_sparse_product(const tfc_call *k, TF_DataType dtype, tfc_sparse_product *product) {
    size_t rows = product->rows.rows, entries = (size_t)(product->rows.at[rows] - product->rows.at[0]);
    tfc_parallel_for(k->pool, rows, (entries / rows + 1) * (product->width / 4 + 1), tasks[dtype], product);
}
