/* Stacks, on which the gradients of older loops keep the values of the forward pass. */
#include "compute/held_tensors.h"
#include "compute/resources.h"

typedef struct stack {
    tfc_resource resource;
    TF_DataType dtype;
    size_t max_count;
    tfc_tensors values;
    bool is_closed;
} stack;

static void finish(tfc_object *object) {
    tfc_tensors_free(&((stack *)object)->values);
    tfc_resource_finish(object);
}

static const tfc_object_class stack_class = {"stack", sizeof(stack), finish};

static TF_Code create_shape(tfc_infer *c) {
    TFC_TRY(tfc_when_run(c, tfc_require_scalars(c, 0, c->input_count)));
    /* To a user each generation's handle is a pair. */
    return c->trusts_declarations ? tfc_set_output_shape(c, 0, TFC_SHAPE(2)) : TF_OK;
}

static TF_Code create_run(const tfc_call *k) {
    stack *made;
    TFC_TRY(tfc_output_new_resource(k, &stack_class, &made));
    int64_t limit = k->input_count > 0 ? tfc_tensor_int(k->in[0], 0) : -1;
    made->dtype = tfc_attr_type(k->attrs, "elem_type");
    made->max_count = limit < 0 ? SIZE_MAX : (size_t)limit;
    return TF_OK;
}

const tfc_op tfc_op_Stack = {.flags = TFC_OP_MAKES_OUTPUTS, .shape = create_shape, .run = create_run};
const tfc_op tfc_op_StackV2 = {.flags = TFC_OP_MAKES_OUTPUTS, .shape = create_shape, .run = create_run};

/* It must hold the type of output 0. */
static TF_Code input_stack(const tfc_call *k, stack **out) {
    TFC_TRY(tfc_lock_input(k, 0, &stack_class, out));
    const stack *found = *out;
    if (found->is_closed)
        return tfc_invalid(k, "stack '%s' has been closed", found->resource.name);
    if (found->dtype != k->out_facts[0].dtype)
        return tfc_invalid(k, "stack '%s' holds %s, not %s", found->resource.name, tfc_dtype_name(found->dtype),
                           tfc_dtype_name(k->out_facts[0].dtype));
    return TF_OK;
}

static TF_Code push_shape(tfc_infer *c) {
    return tfc_set_output_shape(c, 0, tfc_input_shape(c, 1));
}

static TF_Code push_run(const tfc_call *k) {
    stack *found;
    TFC_TRY(input_stack(k, &found));
    if (found->values.count >= found->max_count)
        return tfc_invalid(k, "stack '%s' is full, with %zu elements", found->resource.name, found->values.count);
    TFC_TRY(tfc_will_hold(found, k->in[1], k->status));
    TFC_TRY(tfc_share_output(k, 0, k->in[1]));
    if (!tfc_vector_push(&found->values, tfc_tensor_retain(k->out[0])))
        return tfc_out_of_memory(k->status);
    return TF_OK;
}

const tfc_op tfc_op_StackPush = {.flags = TFC_OP_MAKES_OUTPUTS, .shape = push_shape, .run = push_run};
const tfc_op tfc_op_StackPushV2 = {.flags = TFC_OP_MAKES_OUTPUTS, .shape = push_shape, .run = push_run};

static TF_Code pop_run(const tfc_call *k) {
    stack *found;
    TFC_TRY(input_stack(k, &found));
    if (found->values.count == 0)
        return tfc_invalid(k, "stack '%s' is empty", found->resource.name);
    k->out[0] = found->values.items[--found->values.count];
    return TF_OK;
}

const tfc_op tfc_op_StackPop = {.flags = TFC_OP_MAKES_OUTPUTS, .run = pop_run};
const tfc_op tfc_op_StackPopV2 = {.flags = TFC_OP_MAKES_OUTPUTS, .run = pop_run};

static TF_Code close_run(const tfc_call *k) {
    stack *found;
    TFC_TRY(tfc_lock_input(k, 0, &stack_class, &found));
    tfc_tensors_free(&found->values);
    found->is_closed = true;
    return TF_OK;
}

const tfc_op tfc_op_StackClose = {.run = close_run};
const tfc_op tfc_op_StackCloseV2 = {.run = close_run};
