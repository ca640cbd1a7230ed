/* Optionals. One that has a value has at least one component. */
#include "compute/collection.h"

static TF_Code optional_run(const tfc_call *k) {
    tfc_collection *optional;
    TFC_TRY(tfc_output_new_collection(k, &tfc_optional_class, &optional));
    for (int i = 0; i < k->input_count; i++)
        TFC_TRY(tfc_collection_set(optional, (size_t)i, k->in[i], k->status));
    return TF_OK;
}

const tfc_op tfc_op_OptionalNone = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = tfc_scalar_shapes, .run = optional_run};
const tfc_op tfc_op_OptionalFromValue = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = tfc_scalar_shapes, .run = optional_run};

static TF_Code has_value_run(const tfc_call *k) {
    const tfc_collection *optional;
    TFC_TRY(tfc_input_collection(k, 0, &tfc_optional_class, &optional));
    *(bool *)k->out[0]->data = optional->items.count > 0;
    return TF_OK;
}

const tfc_op tfc_op_OptionalHasValue = {.flags = TFC_OP_PURE, .shape = tfc_scalar_shapes, .run = has_value_run};

static TF_Code get_value_shape(tfc_infer *c) {
    tfc_attr_value shapes = tfc_attr_list(c->attrs, "output_shapes", TF_ATTR_SHAPE);
    if (shapes.count != c->output_count)
        return tfc_invalid(c, "there are %d output_shapes for %d output_types", shapes.count, c->output_count);
    for (int i = 0; i < c->output_count; i++)
        c->out[i].shape = shapes.shapes[i];
    return TF_OK;
}

static TF_Code get_value_run(const tfc_call *k) {
    const tfc_collection *optional;
    TFC_TRY(tfc_input_collection(k, 0, &tfc_optional_class, &optional));
    if (optional->items.count != (size_t)k->output_count)
        return tfc_invalid(k, "the optional has %zu components, not %d", optional->items.count, k->output_count);
    for (int i = 0; i < k->output_count; i++) {
        const tfc_tensor *component = optional->items.items[i];
        const tfc_fact *wanted = &k->out_facts[i];
        if (component->dtype != wanted->dtype || !tfc_shape_compatible(component->shape, wanted->shape))
            return tfc_invalid(k, "component %d is %s of shape %s, not %s of shape %s", i,
                               tfc_dtype_name(component->dtype), TFC_SHAPE_TEXT(component->shape),
                               tfc_dtype_name(wanted->dtype), TFC_SHAPE_TEXT(wanted->shape));
        TFC_TRY(tfc_share_output(k, i, component));
    }
    return TF_OK;
}

const tfc_op tfc_op_OptionalGetValue = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = get_value_shape, .run = get_value_run};
