/* SparseSoftmax, over the entries along the last axis. The results are in row-major order, whatever that of the input.
 */
#include "compute/gather.h"
#include "compute/softmax_terms.h"
#include "compute/sparse.h"
#include "compute/temporary.h"

static TF_Code softmax_shape(tfc_infer *c) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    if (size.rank == 0 || size.rank == 1)
        return tfc_invalid(c, "the sparse tensor must have rank 2 or more");
    return tfc_set_output_shape(c, 0, TFC_SHAPE(size.count));
}

static TF_Code softmax_run(const tfc_call *k) {
    tfc_sparse sparse;
    const tfc_tensor *logits;
    int64_t *order;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &sparse));
    TFC_TRY(tfc_sort_sparse(k, &sparse, &order));
    TFC_TRY(tfc_cast_tensor(k, sparse.values, TF_DOUBLE, &logits));
    double *sorted = tfc_scratch(k, sparse.count, sizeof *sorted);
    if (!sorted)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_gather_rows(k, TF_DOUBLE, sorted, logits->data, order, sparse.count, 1));
    for (size_t start = 0, end = 0; start < sparse.count; start = end) {
        const int64_t *row = tfc_sparse_index(&sparse, (size_t)order[start]);
        while (end < sparse.count &&
               tfc_compare_indices(row, tfc_sparse_index(&sparse, (size_t)order[end]), sparse.shape.rank - 1) == 0)
            end++;
        tfc_softmax_doubles(k->isa, 1, end - start, sorted + start, sorted + start, NULL);
    }
    tfc_convert(sparse.count, TF_DOUBLE, sorted, k->out[0]->dtype, k->out[0]->data);
    return TF_OK;
}

const tfc_op tfc_op_SparseSoftmax = {.flags = TFC_OP_PURE, .shape = softmax_shape, .run = softmax_run};
