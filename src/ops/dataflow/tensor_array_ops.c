/* The three generations of TensorArray ops. A "flow" is a float whose only purpose is to order them. */
#include <inttypes.h>

#include "compute/shapes.h"
#include "ops/dataflow/tensor_array.h"

static TF_Code describe_handle(tfc_infer *c) {
    TFC_TRY(tfc_scalar_shapes(c));
    /* To a user each generation's handle is a pair. */
    return tfc_set_output_shape(c, 0, c->trusts_declarations ? TFC_SHAPE(2) : TFC_UNKNOWN_SHAPE);
}

static TF_Code output_flow(const tfc_call *k) {
    return k->output_count > 1 ? tfc_tensor_zeros(TF_FLOAT, TFC_SCALAR, &k->out[1], k->status) : TF_OK;
}

static tfc_shape known_element_shape(const tfc_infer *c) {
    return c->in[0].content_dtype ? c->in[0].content_shape : TFC_UNKNOWN_SHAPE;
}

static TF_Code create_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 0));
    tfc_shape element = tfc_attr_shape(c->attrs, "element_shape");
    if (c->output_count > 1 && (tfc_attr_bool(c->attrs, "identical_element_shapes") || tfc_shape_is_known(element)))
        TFC_TRY(tfc_set_output_content(c, 0, tfc_attr_type(c->attrs, "dtype"), element));
    return describe_handle(c);
}

static TF_Code create_run(const tfc_call *k) {
    int64_t size = tfc_tensor_int(k->in[0], 0);
    if (size < 0)
        return tfc_invalid(k, "a tensor array cannot have %" PRId64 " elements", size);
    tfc_tensor_array *array;
    TFC_TRY(tfc_output_array(k, tfc_attr_type(k->attrs, "dtype"), tfc_attr_shape(k->attrs, "element_shape"),
                             (size_t)size, &array));
    array->can_grow = tfc_attr_bool(k->attrs, "dynamic_size");
    array->clears_after_read = tfc_attr_bool(k->attrs, "clear_after_read");
    array->has_identical_shapes = tfc_attr_bool(k->attrs, "identical_element_shapes");
    return output_flow(k);
}

#define MAKING(name)                                                                                                   \
    { .flags = TFC_OP_MAKES_OUTPUTS, .shape = name##_shape, .run = name##_run }

const tfc_op tfc_op_TensorArray = MAKING(create);
const tfc_op tfc_op_TensorArrayV2 = MAKING(create);
const tfc_op tfc_op_TensorArrayV3 = MAKING(create);

static TF_Code gradient_shape(tfc_infer *c) {
    tfc_shape prefix = TFC_SCALAR, element;
    if (c->input_count > 2)
        TFC_TRY(tfc_input_as_shape(c, 2, &prefix));
    TFC_TRY(tfc_concat_shapes(c, prefix, known_element_shape(c), &element));
    if (c->trusts_declarations) /* The array may exist already, with another prefix. */
        TFC_TRY(tfc_set_output_content(c, 0, c->in[0].content_dtype, element));
    return describe_handle(c);
}

static TF_Code gradient_run(const tfc_call *k) {
    tfc_shape prefix = TFC_SCALAR;
    if (k->input_count > 2) {
        prefix = (tfc_shape){(int)k->in[2]->count, tfc_input_indices(k, 2)};
        if (!prefix.dims)
            return TF_RESOURCE_EXHAUSTED;
    }
    tfc_tensor_array *array;
    TFC_TRY(tfc_input_array(k, TFC_NO_DTYPE, &array));
    TFC_TRY(tfc_output_gradient_array(k, array, tfc_attr_string(k->attrs, "source"), prefix));
    return output_flow(k);
}

const tfc_op tfc_op_TensorArrayGrad = MAKING(gradient);
const tfc_op tfc_op_TensorArrayGradV2 = MAKING(gradient);
const tfc_op tfc_op_TensorArrayGradV3 = MAKING(gradient);
const tfc_op tfc_op_TensorArrayGradWithShape = MAKING(gradient);

static TF_Code size_run(const tfc_call *k) {
    tfc_tensor_array *array;
    TFC_TRY(tfc_input_array(k, TFC_NO_DTYPE, &array));
    tfc_tensor_set_int(k->out[0], 0, (int64_t)array->slots.count);
    return TF_OK;
}

const tfc_op tfc_op_TensorArraySize = {.shape = tfc_scalar_shapes, .run = size_run};
const tfc_op tfc_op_TensorArraySizeV2 = {.shape = tfc_scalar_shapes, .run = size_run};
const tfc_op tfc_op_TensorArraySizeV3 = {.shape = tfc_scalar_shapes, .run = size_run};

static TF_Code close_run(const tfc_call *k) {
    tfc_tensor_array *array;
    TFC_TRY(tfc_input_array(k, TFC_NO_DTYPE, &array));
    tfc_array_close(array);
    return TF_OK;
}

const tfc_op tfc_op_TensorArrayClose = {.run = close_run};
const tfc_op tfc_op_TensorArrayCloseV2 = {.run = close_run};
const tfc_op tfc_op_TensorArrayCloseV3 = {.run = close_run};

/* ---- Writing. The last input is a flow, which becomes the output. ---- */

static TF_Code describe_write(tfc_infer *c, tfc_shape element) {
    TFC_TRY(tfc_merge_shapes(c, known_element_shape(c), element, &element));
    TFC_TRY(tfc_require_rank(c, c->input_count - 1, 0));
    return tfc_scalar_shapes(c);
}

static TF_Code begin_write(const tfc_call *k, int value, tfc_tensor_array **array) {
    *(float *)k->out[0]->data = *(const float *)k->in[k->input_count - 1]->data;
    return tfc_input_array(k, k->in[value]->dtype, array);
}

static TF_Code write_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 1, 0));
    return describe_write(c, tfc_input_shape(c, 2));
}

static TF_Code write_run(const tfc_call *k) {
    tfc_tensor_array *array;
    TFC_TRY(begin_write(k, 2, &array));
    return tfc_array_write(k, array, tfc_tensor_int(k->in[1], 0), k->in[2]);
}

const tfc_op tfc_op_TensorArrayWrite = {.shape = write_shape, .run = write_run};
const tfc_op tfc_op_TensorArrayWriteV2 = {.shape = write_shape, .run = write_run};
const tfc_op tfc_op_TensorArrayWriteV3 = {.shape = write_shape, .run = write_run};

static TF_Code scatter_shape(tfc_infer *c) {
    tfc_shape value = tfc_input_shape(c, 2);
    TFC_TRY(tfc_require_min_rank(c, 2, 1));
    TFC_TRY(tfc_require_shape(c, 1, TFC_SHAPE(tfc_shape_dim(value, 0))));
    return describe_write(c, tfc_row_shape(value));
}

static TF_Code scatter_run(const tfc_call *k) {
    tfc_tensor_array *array;
    tfc_tensors rows;
    TFC_TRY(begin_write(k, 2, &array));
    TFC_TRY(tfc_unstack_input(k, 2, &rows));
    for (size_t i = 0; i < rows.count; i++)
        TFC_TRY(tfc_array_write(k, array, tfc_tensor_int(k->in[1], i), rows.items[i]));
    return TF_OK;
}

const tfc_op tfc_op_TensorArrayScatter = {.shape = scatter_shape, .run = scatter_run};
const tfc_op tfc_op_TensorArrayScatterV2 = {.shape = scatter_shape, .run = scatter_run};
const tfc_op tfc_op_TensorArrayScatterV3 = {.shape = scatter_shape, .run = scatter_run};

/* Unpack is the one without lengths. */
static TF_Code split_shape(tfc_infer *c) {
    TFC_TRY(tfc_when_run(c, tfc_require_min_rank(c, 1, 1)));
    if (c->input_count > 3)
        TFC_TRY(tfc_require_rank(c, 2, 1));
    return describe_write(c, TFC_UNKNOWN_SHAPE);
}

static TF_Code split_run(const tfc_call *k) {
    tfc_tensor_array *array;
    tfc_tensors pieces;
    TFC_TRY(begin_write(k, 1, &array));
    TFC_TRY(k->input_count > 3 ? tfc_split_input(k, 1, k->in[2], &pieces) : tfc_unstack_input(k, 1, &pieces));
    if (pieces.count < array->slots.count)
        return tfc_invalid(k, "there are %zu pieces for a tensor array of %zu", pieces.count, array->slots.count);
    for (size_t i = 0; i < pieces.count; i++)
        TFC_TRY(tfc_array_write(k, array, (int64_t)i, pieces.items[i]));
    if (!array->is_gradient)
        array->split_count = pieces.count;
    return TF_OK;
}

const tfc_op tfc_op_TensorArrayUnpack = {.shape = split_shape, .run = split_run};
const tfc_op tfc_op_TensorArraySplit = {.shape = split_shape, .run = split_run};
const tfc_op tfc_op_TensorArraySplitV2 = {.shape = split_shape, .run = split_run};
const tfc_op tfc_op_TensorArraySplitV3 = {.shape = split_shape, .run = split_run};

/* ---- Reading ---- */

static TF_Code read_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_scalars(c, 1, 2));
    return tfc_set_output_shape(c, 0, known_element_shape(c));
}

static TF_Code read_run(const tfc_call *k) {
    tfc_tensor_array *array;
    tfc_tensor *value;
    TFC_TRY(tfc_input_array(k, k->out_facts[0].dtype, &array));
    TFC_TRY(tfc_array_read(k, array, tfc_tensor_int(k->in[1], 0), &value));
    return tfc_share_output(k, 0, value);
}

const tfc_op tfc_op_TensorArrayRead = MAKING(read);
const tfc_op tfc_op_TensorArrayReadV2 = MAKING(read);
const tfc_op tfc_op_TensorArrayReadV3 = MAKING(read);

/* Reads those at `indices`, or all for NULL. `row` is what the node declares of the shape of the result's rows. */
static TF_Code read_many(const tfc_call *k, tfc_tensor_array *array, const tfc_tensor *indices, tfc_shape row,
                         tfc_tensors *values) {
    size_t all = array->is_gradient && array->split_count > 0 ? array->split_count : array->slots.count;
    values->count = indices ? indices->count : all;
    if (values->count == 0 && !tfc_shape_is_known(row))
        return tfc_fail(k->status, TF_UNIMPLEMENTED, "there are no elements, and their shape is known only as %s",
                        TFC_SHAPE_TEXT(row));
    values->items = tfc_scratch(k, values->count, sizeof(tfc_tensor *));
    if (!values->items)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < values->count; i++)
        TFC_TRY(tfc_array_read(k, array, indices ? tfc_tensor_int(indices, i) : (int64_t)i, &values->items[i]));
    return TF_OK;
}

/* Pack is the one without indices. */
static TF_Code gather_shape(tfc_infer *c) {
    tfc_shape indices = TFC_SHAPE(TFC_UNKNOWN), element;
    if (c->input_count > 2)
        TFC_TRY(tfc_input_with_rank(c, 1, 1, &indices));
    TFC_TRY(tfc_merge_shapes(c, known_element_shape(c), tfc_attr_shape(c->attrs, "element_shape"), &element));
    return tfc_concat_shapes(c, indices, element, &c->out[0].shape);
}

static TF_Code gather_run(const tfc_call *k) {
    tfc_shape declared = tfc_attr_shape(k->attrs, "element_shape");
    tfc_tensor_array *array;
    tfc_tensors values;
    TFC_TRY(tfc_input_array(k, k->out_facts[0].dtype, &array));
    TFC_TRY(tfc_array_refine_shape(k, array, declared));
    TFC_TRY(read_many(k, array, k->input_count > 2 ? k->in[1] : NULL, declared, &values));
    return tfc_output_stacked(k, 0, values.items, values.count, declared);
}

const tfc_op tfc_op_TensorArrayPack = MAKING(gather);
const tfc_op tfc_op_TensorArrayGather = MAKING(gather);
const tfc_op tfc_op_TensorArrayGatherV2 = MAKING(gather);
const tfc_op tfc_op_TensorArrayGatherV3 = MAKING(gather);

static TF_Code concat_shape(tfc_infer *c) {
    return tfc_set_output_shape(c, 1, TFC_SHAPE(TFC_UNKNOWN));
}

static TF_Code concat_run(const tfc_call *k) {
    tfc_shape row = tfc_attr_shape(k->attrs, "element_shape_except0");
    tfc_tensor_array *array;
    tfc_tensors values;
    TFC_TRY(tfc_input_array(k, k->out_facts[0].dtype, &array));
    TFC_TRY(read_many(k, array, NULL, row, &values));
    TFC_TRY(tfc_new_output(k, 1, TFC_SHAPE((int64_t)values.count)));
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i]->shape.rank == 0)
            return tfc_invalid(k, "element %zu is a scalar, which cannot be concatenated", i);
        tfc_tensor_set_int(k->out[1], i, values.items[i]->shape.dims[0]);
    }
    return tfc_output_concatenated(k, values.items, values.count, row);
}

const tfc_op tfc_op_TensorArrayConcat = MAKING(concat);
const tfc_op tfc_op_TensorArrayConcatV2 = MAKING(concat);
const tfc_op tfc_op_TensorArrayConcatV3 = MAKING(concat);
