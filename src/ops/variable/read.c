/* Ops that look at a variable. The planner replaces most of them where a plan never writes to it. */
#include "compute/gather.h"
#include "compute/variable_access.h"
#include "graph/gradient.h"

enum { READS = TFC_OP_ONLY_READS | TFC_OP_MAKES_OUTPUTS };

static TF_Code read_shape(tfc_infer *c) {
    return tfc_typed_variable_shape(c, 0, c->out[0].dtype, &c->out[0].shape);
}

static TF_Code read_run(const tfc_call *k) {
    const tfc_tensor *value;
    TFC_TRY(tfc_read_input_variable(k, 0, k->out_facts[0].dtype, &value));
    return tfc_share_output(k, 0, value);
}

const tfc_op tfc_op_ReadVariableOp = {.flags = READS, .shape = read_shape, .run = read_run, .grad = tfc_identity_grad};

static tfc_gather_axes gather_axes(tfc_attrs attrs, tfc_shape indices) {
    int64_t batch_dims = tfc_attr_int(attrs, "batch_dims");
    return (tfc_gather_axes){batch_dims < 0 && indices.rank > 0 ? batch_dims + indices.rank : batch_dims, batch_dims};
}

static TF_Code gather_shape(tfc_infer *c) {
    tfc_shape params, indices = tfc_input_shape(c, 1);
    TFC_TRY(tfc_typed_variable_shape(c, 0, c->out[0].dtype, &params));
    if (indices.rank < 0)
        return TF_OK;
    return tfc_gather_shape(params, indices, gather_axes(c->attrs, indices), c->region, &c->out[0].shape, c->status);
}

static TF_Code gather_run(const tfc_call *k) {
    const tfc_tensor *params;
    tfc_shape shape;
    tfc_gather_axes axes = gather_axes(k->attrs, k->in[1]->shape);
    TFC_TRY(tfc_read_input_variable(k, 0, k->out_facts[0].dtype, &params));
    TFC_TRY(tfc_gather_shape(params->shape, k->in[1]->shape, axes, k->scratch, &shape, k->status));
    TFC_TRY(tfc_new_output(k, 0, shape));
    return tfc_gather(k, params, axes);
}

const tfc_op tfc_op_ResourceGather = {.flags = READS, .shape = gather_shape, .run = gather_run};

static TF_Code gather_nd_shape(tfc_infer *c) {
    tfc_shape params;
    TFC_TRY(tfc_typed_variable_shape(c, 0, c->out[0].dtype, &params));
    return tfc_gather_nd_shape(params, tfc_input_shape(c, 1), c->region, &c->out[0].shape, c->status);
}

static TF_Code gather_nd_run(const tfc_call *k) {
    const tfc_tensor *params;
    tfc_shape shape;
    TFC_TRY(tfc_read_input_variable(k, 0, k->out_facts[0].dtype, &params));
    TFC_TRY(tfc_gather_nd_shape(params->shape, k->in[1]->shape, k->scratch, &shape, k->status));
    TFC_TRY(tfc_new_output(k, 0, shape));
    return tfc_gather_nd(k, params);
}

const tfc_op tfc_op_ResourceGatherNd = {.flags = READS, .shape = gather_nd_shape, .run = gather_nd_run};

static TF_Code is_initialized_run(const tfc_call *k) {
    tfc_variable *variable;
    TFC_TRY(tfc_input_resource(k, 0, &tfc_variable_class, &variable));
    tfc_tensor *value = tfc_variable_peek(variable);
    *(bool *)k->out[0]->data = value != NULL;
    tfc_tensor_release(value);
    return TF_OK;
}

const tfc_op tfc_op_VarIsInitializedOp = {
    .flags = TFC_OP_ONLY_READS, .shape = tfc_scalar_shapes, .run = is_initialized_run};
const tfc_op tfc_op_IsVariableInitialized = {
    .flags = TFC_OP_ONLY_READS, .shape = tfc_scalar_shapes, .run = is_initialized_run};

static TF_Code dims_shape(tfc_infer *c) {
    return tfc_set_output_shape(c, 0, TFC_SHAPE(tfc_variable_shape(c, 0).rank));
}

static TF_Code dims_run(const tfc_call *k) {
    const tfc_tensor *value;
    TFC_TRY(tfc_peek_input_variable(k, 0, TFC_NO_DTYPE, &value));
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE(value->shape.rank)));
    for (int i = 0; i < value->shape.rank; i++)
        tfc_tensor_set_int(k->out[0], (size_t)i, value->shape.dims[i]);
    return TF_OK;
}

const tfc_op tfc_op_VariableShape = {.flags = READS, .shape = dims_shape, .run = dims_run};

/* Reads never copy here, so there is nothing to disable. */
static TF_Code disable_copy_run(const tfc_call *k) {
    const tfc_tensor *value;
    return tfc_peek_input_variable(k, 0, TFC_NO_DTYPE, &value);
}

const tfc_op tfc_op_DisableCopyOnRead = {.flags = TFC_OP_ONLY_READS, .run = disable_copy_run};
