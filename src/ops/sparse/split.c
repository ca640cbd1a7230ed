/* SparseSplit. Where the axis does not divide evenly, the first parts are longer by one. */
#include <inttypes.h>

#include "compute/shapes.h"
#include "compute/sparse.h"
#include "compute/splits.h"
#include "compute/temporary.h"

static TF_Code split_shape(tfc_infer *c) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_rank(c, 0, 0));
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(1), &size));
    for (int i = 0, parts = c->output_count / 3; i < parts; i++)
        TFC_TRY(tfc_set_sparse_shapes(c, tfc_ports_in_lists(0, parts, i), TFC_UNKNOWN, size.rank));
    return TF_OK;
}

static TF_Code split_run(const tfc_call *k) {
    int parts = k->output_count / 3, axis;
    tfc_sparse sparse;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(1), &sparse));
    TFC_TRY(tfc_resolve_axis(tfc_tensor_int(k->in[0], 0), sparse.shape.rank, &axis, k->status));
    TFC_TRY(tfc_check_sparse_bounds(k, &sparse));
    int64_t length = sparse.shape.dims[axis], shorter = length / parts, longer_parts = length % parts;
    if (shorter == 0)
        return tfc_invalid(k, "an axis of length %" PRId64 " cannot be split into %d parts", length, parts);

    int64_t *owners, *order, *dims;
    tfc_splits entries;
    TFC_TRY(tfc_new_ints(k, sparse.count, &owners));
    for (size_t i = 0; i < sparse.count; i++) {
        int64_t index = tfc_sparse_index(&sparse, i)[axis];
        bool is_in_longer = index - longer_parts < longer_parts * shorter;
        owners[i] = is_in_longer ? index / (shorter + 1) : (index - longer_parts) / shorter;
    }
    TFC_TRY(tfc_group_entries(k, owners, 1, sparse.count, (size_t)parts, &entries, &order));
    TFC_TRY(tfc_copy_dims(k, sparse.shape, &dims));
    for (int part = 0; part < parts; part++) {
        dims[axis] = shorter + (part < longer_parts);
        TFC_TRY(tfc_output_entries(k, tfc_ports_in_lists(0, parts, part), &sparse, order + entries.at[part],
                                   tfc_row_length(entries, (size_t)part), (tfc_shape){sparse.shape.rank, dims}));
        int64_t *indices = k->out[part]->data;
        for (size_t i = (size_t)axis; i < k->out[part]->count; i += (size_t)sparse.shape.rank)
            indices[i] -= part * shorter + TFC_MIN(part, longer_parts);
    }
    return TF_OK;
}

const tfc_op tfc_op_SparseSplit = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = split_shape, .run = split_run};
