/* XlaCallModule, which holds all that JAX exports. A plan takes it as a call of a function, which is made from its
 * StableHLO module when it is first needed. */
#include "op/defined.h"
#include "op/makes.h"
#include "ops/xla/lower/stablehlo.h"

/* A model's own list names the rest, since that is taken from the function. */
TFC_MAKES("_PackedLu _PackedQr _HouseholderProduct from XlaCallModule");

static TF_Code call_module_shape(tfc_infer *c) {
    const tfc_attr_value declared = tfc_attr_list(c->attrs, "Sout", TF_ATTR_SHAPE);
    if (declared.count != c->output_count)
        return tfc_invalid(c, "Sout has %d shapes for %d outputs", declared.count, c->output_count);
    for (int i = 0; c->trusts_declarations && i < declared.count; i++)
        c->out[i].shape = declared.shapes[i];
    return TF_OK;
}

static TF_Code define_module(const tfc_defined_use *use, tfc_function_name *name, TF_Status *status) {
    tfc_attrs attrs = use->attrs;
    tfc_text description = {0};
    tfc_xla_describe(&description, attrs);
    return tfc_xla_define(use->library, &description, tfc_xla_translate_module, &attrs, name, status);
}

const tfc_op tfc_op_XlaCallModule = {
    .flags = TFC_OP_NEEDS_PLAN | TFC_OP_DEFINES_FUNCTION,
    .shape = call_module_shape,
    .data = &(const tfc_definer){define_module},
};
