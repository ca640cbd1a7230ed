/* Making and destroying variables. */
#include "compute/held_tensors.h"
#include "compute/resources.h"
#include "compute/shapes.h"
#include "compute/variable_access.h"

static TF_Code handle_shape(tfc_infer *c) {
    c->out[0].shape = TFC_SCALAR;
    if (!c->trusts_declarations)
        return TF_OK;
    return tfc_set_output_content(c, 0, tfc_attr_type(c->attrs, "dtype"), tfc_attr_shape(c->attrs, "shape"));
}

static TF_Code handle_run(const tfc_call *k) {
    tfc_variable *variable;
    if (tfc_attr_is(k->attrs, "shared_name", TFC_ANONYMOUS_NAME))
        return tfc_output_new_resource(k, &tfc_variable_class, &variable);
    return tfc_output_named_resource(k, &tfc_variable_class, tfc_attr_string(k->attrs, "shared_name"), &variable);
}

enum { NAMES_VARIABLE = TFC_OP_NAMES_RESOURCE | TFC_OP_MAKES_OUTPUTS };

const tfc_op tfc_op_VarHandleOp = {.flags = NAMES_VARIABLE, .shape = handle_shape, .run = handle_run};

static TF_Code reference_shape(tfc_infer *c) {
    tfc_shape declared = tfc_attr_shape(c->attrs, "shape");
    /* The first version of the op could not tell a scalar from an unknown shape. */
    return declared.rank == 0 && tfc_node_is(c->node, "Variable") ? TF_OK : tfc_set_reference_shape(c, declared);
}

/* A variable of no elements needs no initializer, and a temporary one starts with a value of its declared shape. */
static TF_Code declare(const tfc_call *k, tfc_variable *variable, bool is_temporary) {
    tfc_shape shape = tfc_attr_shape(k->attrs, "shape");
    if (variable->value || variable->declared_shape.dims)
        return TF_OK;
    if (is_temporary || tfc_shape_count(shape) == 0)
        return tfc_tensor_zeros(tfc_attr_type(k->attrs, "dtype"), shape, &variable->value, k->status);
    return tfc_shape_assign(&variable->declared_shape, shape.rank < 0 ? TFC_SCALAR : shape, k->status);
}

static TF_Code reference_run(const tfc_call *k) {
    tfc_variable *variable;
    TFC_TRY(tfc_output_named_resource(k, &tfc_variable_class, tfc_shared_name(k), &variable));
    return declare(k, variable, false);
}

const tfc_op tfc_op_Variable = {.flags = NAMES_VARIABLE, .shape = reference_shape, .run = reference_run};
const tfc_op tfc_op_VariableV2 = {.flags = NAMES_VARIABLE, .shape = reference_shape, .run = reference_run};

static TF_Code temporary_run(const tfc_call *k) {
    tfc_variable *variable;
    TFC_TRY(tfc_output_new_resource(k, &tfc_variable_class, &variable));
    return declare(k, variable, true);
}

const tfc_op tfc_op_TemporaryVariable = {.flags = TFC_OP_MAKES_OUTPUTS, .shape = reference_shape, .run = temporary_run};

static TF_Code last_value_shape(tfc_infer *c) {
    return tfc_set_output_shape(c, 0, tfc_variable_shape(c, 0));
}

/* The variable itself ends with its last reference. */
static TF_Code last_value_run(const tfc_call *k) {
    const tfc_variable *variable;
    TFC_TRY(tfc_input_resource(k, 0, &tfc_variable_class, &variable));
    if (!tfc_attr_is(k->attrs, "var_name", variable->resource.name))
        return tfc_fail(k->status, TF_NOT_FOUND, "var_name is not that of the variable, '%s'", variable->resource.name);
    const tfc_tensor *value;
    TFC_TRY(tfc_read_input_variable(k, 0, tfc_attr_type(k->attrs, "T"), &value));
    return tfc_share_output(k, 0, value);
}

const tfc_op tfc_op_DestroyTemporaryVariable = {
    .flags = TFC_OP_MAKES_OUTPUTS, .shape = last_value_shape, .run = last_value_run};

/* Handles point straight at a variable and must see a later assignment, so it only loses its value. */
static TF_Code destroy_variable(const tfc_call *k) {
    tfc_variable *variable;
    TFC_TRY(tfc_write_input_variable(k, &variable));
    if (!variable->value)
        return tfc_fail(k->status, TF_NOT_FOUND, "variable '%s' has no value to destroy", variable->resource.name);
    tfc_tensor_release(variable->value);
    variable->value = NULL;
    return TF_OK;
}

static TF_Code destroy_run(const tfc_call *k) {
    tfc_resource *resource = *(tfc_resource **)k->in[0]->data;
    if (resource && resource->object.class_ != &tfc_variable_class &&
        resource->object.class_ != &tfc_resource_name_class) {
        if (tfc_store_remove(&k->runtime->resources, resource)) /* An anonymous one ends with its last handle. */
            atomic_store(&resource->is_destroyed, true);
        return TF_OK;
    }
    TF_Code code = destroy_variable(k);
    if (code != TF_NOT_FOUND || !tfc_attr_bool(k->attrs, "ignore_lookup_error"))
        return code;
    tfc_status_clear(k->status);
    return TF_OK;
}

static TF_Code destroy_shape(tfc_infer *c) {
    return tfc_when_run(c, tfc_require_single(c, 0));
}

const tfc_op tfc_op_DestroyResourceOp = {.shape = destroy_shape, .run = destroy_run};
