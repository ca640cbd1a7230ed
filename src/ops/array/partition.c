/* Dealing slices out to several tensors, and putting them together again. */
#include "compute/gather.h"
#include "compute/scatter.h"
#include "compute/shapes.h"
#include "compute/splits.h"
#include "compute/strided.h"
#include "ops/array/gradients.h"

/* What remains of the data's shape after that of the indices, which it must begin with. */
static TF_Code slice_shape(tfc_infer *c, int data_input, int indices_input, tfc_shape *out) {
    const tfc_shape data = tfc_input_shape(c, data_input), indices = tfc_input_shape(c, indices_input);
    *out = TFC_UNKNOWN_SHAPE;
    if (data.rank < 0 || indices.rank < 0)
        return TF_OK;
    if (data.rank < indices.rank || !tfc_shape_compatible(tfc_shape_slice(data, 0, indices.rank), indices))
        return tfc_invalid(c, "the data's shape %s must begin with that of its indices, %s", TFC_SHAPE_TEXT(data),
                           TFC_SHAPE_TEXT(indices));
    *out = tfc_shape_slice(data, indices.rank, data.rank);
    return TF_OK;
}

static TF_Code partition_shape(tfc_infer *c) {
    tfc_shape slice, part;
    TFC_TRY(slice_shape(c, 0, 1, &slice));
    TFC_TRY(tfc_concat_shapes(c, TFC_SHAPE(TFC_UNKNOWN), slice, &part));
    for (int i = 0; i < c->output_count; i++)
        c->out[i].shape = part;
    return TF_OK;
}

static TF_Code partition_run(const tfc_call *k) {
    const tfc_tensor *data = k->in[0];
    const size_t count = k->in[1]->count,
                 row_size = tfc_dims_product(data->shape, k->in[1]->shape.rank, data->shape.rank);
    const int64_t *partitions = tfc_input_indices(k, 1);
    if (!partitions)
        return TF_RESOURCE_EXHAUSTED;
    tfc_splits parts;
    int64_t *order;
    TFC_TRY(tfc_group_entries(k, partitions, 1, count, (size_t)k->output_count, &parts, &order));
    for (int i = 0; i < k->output_count; i++) {
        const size_t rows = tfc_row_length(parts, (size_t)i);
        TFC_TRY(tfc_new_resized_output(k, i, k->out_facts[i].shape, 0, (int64_t)rows));
        TFC_TRY(tfc_gather_rows(k, data->dtype, k->out[i]->data, data->data, order + parts.at[i], rows, row_size));
    }
    return TF_OK;
}

const tfc_op tfc_op_DynamicPartition = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS,
                                        .shape = partition_shape,
                                        .run = partition_run,
                                        .grad = tfc_partition_grad};

static int64_t rows_to_hold(const tfc_tensor *indices, int64_t rows) {
    const int32_t *values = indices->data;
    for (size_t i = 0; i < indices->count; i++)
        rows = TFC_MAX(rows, (int64_t)values[i] + 1);
    return rows;
}

static TF_Code stitch_shape(tfc_infer *c) {
    const int parts = c->input_count / 2;
    tfc_shape common = TFC_UNKNOWN_SHAPE, slice;
    int64_t rows = 0;
    for (int i = 0; i < parts; i++) {
        const tfc_tensor *indices = tfc_input_constant(c, i);
        rows = indices && rows >= 0 ? rows_to_hold(indices, rows) : TFC_UNKNOWN;
        TFC_TRY(slice_shape(c, parts + i, i, &slice));
        TFC_TRY(tfc_merge_shapes(c, common, slice, &common));
    }
    return tfc_concat_shapes(c, TFC_SHAPE(rows), common, &c->out[0].shape);
}

static TF_Code stitch_run(const tfc_call *k) {
    const int parts = k->input_count / 2;
    int64_t rows = 0;
    for (int i = 0; i < parts; i++)
        rows = rows_to_hold(k->in[i], rows);
    TFC_TRY(tfc_new_resized_output(k, 0, k->out_facts[0].shape, 0, rows));
    tfc_tensor *merged = k->out[0];
    TFC_TRY(tfc_fill(k, merged->dtype, merged->data, &tfc_zero_element, merged->count));
    for (int i = 0; i < parts; i++) {
        const int64_t *indices = tfc_input_indices(k, i);
        if (!indices)
            return TF_RESOURCE_EXHAUSTED;
        TFC_TRY(tfc_check_indices(indices, k->in[i]->count, rows, k->status));
        TFC_TRY(tfc_scatter_rows(k, TFC_COMBINE_ASSIGN, merged, k->in[parts + i], indices, k->in[i]->count,
                                 tfc_dims_product(merged->shape, 1, merged->shape.rank)));
    }
    return TF_OK;
}

const tfc_op tfc_op_DynamicStitch = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = stitch_shape, .run = stitch_run, .grad = tfc_stitch_grad};
const tfc_op tfc_op_ParallelDynamicStitch = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = stitch_shape, .run = stitch_run, .grad = tfc_stitch_grad};
