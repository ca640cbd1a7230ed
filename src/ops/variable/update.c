/* Ops that change a variable in place. Each serves both kinds of variable. */
#include "compute/arithmetic.h"
#include "compute/scatter.h"
#include "compute/slice.h"
#include "compute/variable_access.h"

/* The last input holds the new values, and so has the variable's type. */
static TF_Code describe_update(tfc_infer *c, tfc_shape *shape) {
    TFC_TRY(tfc_typed_variable_shape(c, 0, c->in[c->input_count - 1].dtype, shape));
    return tfc_set_reference_shape(c, *shape);
}

static TF_Code begin_update(const tfc_call *k, tfc_tensor **target) {
    return tfc_edit_input_variables(k, 1, k->in[k->input_count - 1]->dtype, target);
}

/* `how` is a constant of type `type`. */
#define UPDATE(name, type, how)                                                                                        \
    {                                                                                                                  \
        .flags = TFC_OP_MAKES_OUTPUTS, .shape = name##_shape, .run = name##_run, .data = &(const type) {               \
            how                                                                                                        \
        }                                                                                                              \
    }

static TF_Code combine_shape(tfc_infer *c) {
    tfc_shape shape;
    TFC_TRY(describe_update(c, &shape));
    TFC_TRY(tfc_merge_shapes(c, shape, tfc_input_shape(c, 1), &shape));
    return tfc_set_reference_shape(c, shape);
}

static TF_Code combine_run(const tfc_call *k) {
    const tfc_tensor *change = k->in[1];
    tfc_loop loop = tfc_arithmetic_loop(k->isa, *(const tfc_arithmetic *)k->data, change->dtype);
    if (!loop)
        return tfc_unsupported_dtype(k, change->dtype);
    tfc_tensor *target;
    TFC_TRY(begin_update(k, &target));
    if (!tfc_shape_equal(target->shape, change->shape))
        return tfc_invalid(k, "the variable has shape %s, but the value has shape %s", TFC_SHAPE_TEXT(target->shape),
                           TFC_SHAPE_TEXT(change->shape));
    tfc_combine(loop, target->count, target->data, change->data, target->data);
    return TF_OK;
}

const tfc_op tfc_op_AssignAdd = UPDATE(combine, tfc_arithmetic, TFC_ADD);
const tfc_op tfc_op_AssignAddVariableOp = UPDATE(combine, tfc_arithmetic, TFC_ADD);
const tfc_op tfc_op_AssignSub = UPDATE(combine, tfc_arithmetic, TFC_SUB);
const tfc_op tfc_op_AssignSubVariableOp = UPDATE(combine, tfc_arithmetic, TFC_SUB);

static TF_Code scatter_shape(tfc_infer *c) {
    tfc_shape shape;
    TFC_TRY(describe_update(c, &shape));
    return tfc_check_scatter(shape, tfc_input_shape(c, 1), tfc_input_shape(c, 2), c->status);
}

static TF_Code scatter_run(const tfc_call *k) {
    tfc_tensor *target;
    TFC_TRY(begin_update(k, &target));
    return tfc_scatter(k, *(const tfc_combiner *)k->data, target, 1);
}

const tfc_op tfc_op_ScatterUpdate = UPDATE(scatter, tfc_combiner, TFC_COMBINE_ASSIGN);
const tfc_op tfc_op_ScatterAdd = UPDATE(scatter, tfc_combiner, TFC_COMBINE_ADD);
const tfc_op tfc_op_ScatterSub = UPDATE(scatter, tfc_combiner, TFC_COMBINE_SUB);
const tfc_op tfc_op_ScatterMul = UPDATE(scatter, tfc_combiner, TFC_COMBINE_MUL);
const tfc_op tfc_op_ScatterDiv = UPDATE(scatter, tfc_combiner, TFC_COMBINE_DIV);
const tfc_op tfc_op_ScatterMin = UPDATE(scatter, tfc_combiner, TFC_COMBINE_MIN);
const tfc_op tfc_op_ScatterMax = UPDATE(scatter, tfc_combiner, TFC_COMBINE_MAX);
const tfc_op tfc_op_ResourceScatterUpdate = UPDATE(scatter, tfc_combiner, TFC_COMBINE_ASSIGN);
const tfc_op tfc_op_ResourceScatterAdd = UPDATE(scatter, tfc_combiner, TFC_COMBINE_ADD);
const tfc_op tfc_op_ResourceScatterSub = UPDATE(scatter, tfc_combiner, TFC_COMBINE_SUB);
const tfc_op tfc_op_ResourceScatterMul = UPDATE(scatter, tfc_combiner, TFC_COMBINE_MUL);
const tfc_op tfc_op_ResourceScatterDiv = UPDATE(scatter, tfc_combiner, TFC_COMBINE_DIV);
const tfc_op tfc_op_ResourceScatterMin = UPDATE(scatter, tfc_combiner, TFC_COMBINE_MIN);
const tfc_op tfc_op_ResourceScatterMax = UPDATE(scatter, tfc_combiner, TFC_COMBINE_MAX);

static TF_Code scatter_nd_shape(tfc_infer *c) {
    tfc_shape shape;
    TFC_TRY(describe_update(c, &shape));
    return tfc_check_scatter_nd(shape, tfc_input_shape(c, 1), tfc_input_shape(c, 2), c->status);
}

static TF_Code scatter_nd_run(const tfc_call *k) {
    tfc_tensor *target;
    TFC_TRY(begin_update(k, &target));
    return tfc_scatter_nd(k, *(const tfc_combiner *)k->data, target, 1);
}

const tfc_op tfc_op_ScatterNdUpdate = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_ASSIGN);
const tfc_op tfc_op_ScatterNdAdd = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_ADD);
const tfc_op tfc_op_ScatterNdSub = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_SUB);
const tfc_op tfc_op_ScatterNdMin = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_MIN);
const tfc_op tfc_op_ScatterNdMax = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_MAX);
const tfc_op tfc_op_ResourceScatterNdUpdate = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_ASSIGN);
const tfc_op tfc_op_ResourceScatterNdAdd = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_ADD);
const tfc_op tfc_op_ResourceScatterNdSub = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_SUB);
const tfc_op tfc_op_ResourceScatterNdMin = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_MIN);
const tfc_op tfc_op_ResourceScatterNdMax = UPDATE(scatter_nd, tfc_combiner, TFC_COMBINE_MAX);

static TF_Code slice_shape(tfc_infer *c) {
    return tfc_set_reference_shape(c, tfc_variable_shape(c, 0));
}

static TF_Code slice_run(const tfc_call *k) {
    tfc_tensor *target;
    TFC_TRY(begin_update(k, &target));
    return tfc_assign_slice(k, target);
}

const tfc_op tfc_op_StridedSliceAssign = {.flags = TFC_OP_MAKES_OUTPUTS, .shape = slice_shape, .run = slice_run};
const tfc_op tfc_op_ResourceStridedSliceAssign = {.shape = slice_shape, .run = slice_run};
