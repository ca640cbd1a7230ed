/* Reading and writing the variables that inputs lead to. */
#include "compute/variable_access.h"

#include "compute/held_tensors.h"
#include "tensor/weight.h"

tfc_shape tfc_variable_shape(const tfc_infer *c, int input) {
    const tfc_fact *fact = &c->in[input];
    if (!c->trusts_declarations)
        return TFC_UNKNOWN_SHAPE;
    if (fact->dtype != TF_RESOURCE)
        return fact->shape;
    return fact->content_dtype ? fact->content_shape : TFC_UNKNOWN_SHAPE;
}

static TF_Code wrong_type(TF_DataType held, TF_DataType wanted, TF_Status *status) {
    return tfc_fail(status, TF_INVALID_ARGUMENT, "the variable holds %s, not %s", tfc_dtype_name(held),
                    tfc_dtype_name(wanted));
}

TF_Code tfc_typed_variable_shape(tfc_infer *c, int input, TF_DataType dtype, tfc_shape *shape) {
    const tfc_fact *fact = &c->in[input];
    if (fact->dtype == TF_RESOURCE && fact->content_dtype && fact->content_dtype != dtype)
        return wrong_type(fact->content_dtype, dtype, c->status);
    *shape = tfc_variable_shape(c, input);
    return TF_OK;
}

static bool passes_reference(const tfc_node *node) {
    return node->output_count > 0 && node->def->outputs[0].is_ref;
}

TF_Code tfc_set_reference_shape(tfc_infer *c, tfc_shape shape) {
    return passes_reference(c->node) && c->trusts_declarations ? tfc_set_output_shape(c, 0, shape) : TF_OK;
}

static TF_Code check_value(const tfc_call *k, const tfc_variable *variable, const tfc_tensor *value,
                           TF_DataType dtype) {
    if (!value) {
        /* In TensorFlow a resource variable does not exist before its first assignment. */
        bool exists = k->node->def->inputs[0].is_ref || tfc_node_is(k->node, "ReadVariableOp");
        TF_Code code = exists ? TF_FAILED_PRECONDITION : TF_NOT_FOUND;
        return tfc_fail(k->status, code, "variable '%s' has no value; run its initializer or restore it first%s",
                        variable->resource.name,
                        k->node->def->inputs[0].is_ref
                            ? ""
                            : ". A Keras 3 model restores its variables only if it was saved with model.export");
    }
    return dtype && value->dtype != dtype ? wrong_type(value->dtype, dtype, k->status) : TF_OK;
}

TF_Code tfc_peek_input_variable(const tfc_call *k, int input, TF_DataType dtype, const tfc_tensor **value) {
    tfc_variable *variable;
    TFC_TRY(tfc_input_resource(k, input, &tfc_variable_class, &variable));
    tfc_tensor *read = tfc_variable_peek(variable);
    if (!tfc_region_defer(k->scratch, tfc_tensor_release, read))
        return tfc_out_of_memory(k->status);
    *value = read;
    return check_value(k, variable, read, dtype);
}

TF_Code tfc_read_input_variable(const tfc_call *k, int input, TF_DataType dtype, const tfc_tensor **value) {
    TFC_TRY(tfc_peek_input_variable(k, input, dtype, value));
    if (!tfc_tensor_is_weight(*value))
        return TF_OK;
    tfc_tensor *elements;
    TFC_TRY(tfc_tensor_read(*value, &elements, k->status));
    *value = elements;
    return tfc_region_defer(k->scratch, tfc_tensor_release, elements) ? TF_OK : tfc_out_of_memory(k->status);
}

static void end_write(void *variable) {
    tfc_variable_end_write(variable);
    tfc_object_release(variable);
}

/* The lowest address above `previous`, or NULL. */
static tfc_variable *next_by_address(tfc_variable *const *variables, int count, const tfc_variable *previous) {
    tfc_variable *next = NULL;
    for (int i = 0; i < count; i++)
        if ((uintptr_t)variables[i] > (uintptr_t)previous && (!next || (uintptr_t)variables[i] < (uintptr_t)next))
            next = variables[i];
    return next;
}

/* Locking by address, and each variable once, cannot deadlock. */
static TF_Code begin_writes(const tfc_call *k, int count, tfc_variable **variables) {
    for (int i = 0; i < count; i++)
        TFC_TRY(tfc_input_resource(k, i, &tfc_variable_class, &variables[i]));
    for (tfc_variable *variable = NULL; (variable = next_by_address(variables, count, variable));) {
        tfc_variable_begin_write(variable);
        if (!tfc_region_defer(k->scratch, end_write, tfc_object_retain(variable)))
            return tfc_out_of_memory(k->status);
    }
    return passes_reference(k->node) ? tfc_share_output(k, 0, k->in[0]) : TF_OK;
}

TF_Code tfc_write_input_variable(const tfc_call *k, tfc_variable **variable) {
    return begin_writes(k, 1, variable);
}

TF_Code tfc_edit_input_variables(const tfc_call *k, int count, TF_DataType dtype, tfc_tensor **values) {
    tfc_variable *variables[TFC_MAX_EDITED_VARIABLES];
    TFC_TRY(begin_writes(k, count, variables));
    for (int i = 0; i < count; i++) {
        TFC_TRY(check_value(k, variables[i], variables[i]->value, dtype));
        if (tfc_dtype_is(dtype, TFC_OBJECTS))
            TFC_TRY(tfc_will_hold(variables[i], k->in[k->input_count - 1], k->status));
        TFC_TRY(tfc_tensor_unshare(&variables[i]->value, k->status));
        values[i] = variables[i]->value;
    }
    return TF_OK;
}
