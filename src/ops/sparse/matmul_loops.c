/* The typed loops of SparseTensorDenseMatMul. */
#include "ops/sparse/matmul_loops.h"

#define TFC_TEMPLATE "ops/sparse/matmul.inc"
#define TFC_KINDS (TFC_FLOATS | TFC_COMPLEXES | TFC_SIGNED)
#include "tensor/each_type.h"

tfc_task tfc_sparse_product_task(TF_DataType dtype) {
    static const tfc_task tasks[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(multiply_rows), TFC_BY_COMPLEXES(multiply_rows),
                                                    TFC_BY_SIGNED(multiply_rows)};
    return tasks[dtype];
}
