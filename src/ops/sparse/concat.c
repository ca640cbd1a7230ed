/* SparseConcat. */
#include "compute/shapes.h"
#include "compute/sparse.h"
#include "compute/temporary.h"

static TF_Code concat_shape(tfc_infer *c) {
    tfc_sparse_size total = {0, TFC_UNKNOWN}, size;
    for (int i = 0, parts = c->input_count / 3; i < parts; i++) {
        TFC_TRY(tfc_require_sparse(c, tfc_ports_in_lists(0, parts, i), &size));
        TFC_TRY(tfc_add_dims(c, total.count, size.count, &total.count));
        TFC_TRY(tfc_merge_dims(c, total.rank, size.rank, &total.rank));
    }
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), total.count, total.rank);
}

typedef struct concatenation {
    int axis;
    size_t count;
    int64_t *indices, *dims;
    tfc_tensor *values;
} concatenation;

static TF_Code append_part(const tfc_call *k, concatenation *all, const tfc_sparse *part) {
    size_t rank = (size_t)part->shape.rank;
    int64_t shift = all->dims[all->axis], *indices = all->indices + all->count * rank;
    for (int axis = 0; axis < part->shape.rank; axis++)
        if (axis == all->axis ? !tfc_checked_add(shift, part->shape.dims[axis], &all->dims[axis])
                              : part->shape.dims[axis] != all->dims[axis])
            return tfc_invalid(k, "the shape %s does not fit the others on axis %d", TFC_SHAPE_TEXT(part->shape), axis);
    tfc_copy(indices, part->indices, part->count * rank * sizeof *indices);
    for (size_t i = (size_t)all->axis; i < part->count * rank; i += rank)
        if (!tfc_checked_add(indices[i], shift, &indices[i]))
            return tfc_invalid(k, "a sparse index is too large");
    void *values = tfc_tensor_at(all->values, all->count);
    all->count += part->count;
    return tfc_copy_elements(all->values->dtype, values, part->values->data, part->count, k->status);
}

static TF_Code concat_run(const tfc_call *k) {
    int parts = k->input_count / 3;
    concatenation all = {0};
    tfc_sparse part;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_in_lists(0, parts, 0), &part));
    TFC_TRY(tfc_resolve_axis(tfc_attr_int(k->attrs, "concat_dim"), part.shape.rank, &all.axis, k->status));
    TFC_TRY(tfc_copy_dims(k, part.shape, &all.dims));
    TFC_TRY(tfc_scratch_tensor(k, part.values->dtype, k->out_facts[1].shape, &all.values));
    TFC_TRY(tfc_new_ints(k, all.values->count * (size_t)part.shape.rank, &all.indices));
    all.dims[all.axis] = 0;
    for (int i = 0; i < parts; i++) {
        TFC_TRY(tfc_read_sparse(k, tfc_ports_in_lists(0, parts, i), &part));
        TFC_TRY(append_part(k, &all, &part));
    }
    tfc_sparse joined = {all.count, all.indices, all.values, {part.shape.rank, all.dims}};
    int64_t *order;
    TFC_TRY(tfc_sort_sparse(k, &joined, &order));
    return tfc_output_entries(k, tfc_ports_from(0), &joined, order, joined.count, joined.shape);
}

const tfc_op tfc_op_SparseConcat = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = concat_shape, .run = concat_run};
