/* Handles that stand for state which a dataset here keeps for itself, and the deleting of what ends with its last
 * handle anyway. */
#include "compute/resources.h"

static const tfc_object_class placeholder_class = {"placeholder", sizeof(tfc_resource), tfc_resource_finish};

static TF_Code placeholder_run(const tfc_call *k) {
    tfc_resource *made;
    TFC_TRY(tfc_output_new_resource(k, &placeholder_class, &made));
    return k->output_count > 1 ? tfc_new_output(k, 1, TFC_SCALAR) : TF_OK;
}

#define PLACEHOLDER                                                                                                    \
    { .flags = TFC_OP_MAKES_OUTPUTS, .shape = tfc_scalar_shapes, .run = placeholder_run }

const tfc_op tfc_op_DummySeedGenerator = PLACEHOLDER;
const tfc_op tfc_op_DummyMemoryCache = PLACEHOLDER;
const tfc_op tfc_op_AnonymousMemoryCache = PLACEHOLDER;

static TF_Code delete_run(const tfc_call *k) {
    (void)k;
    return TF_OK;
}

const tfc_op tfc_op_DeleteSeedGenerator = {.run = delete_run};
const tfc_op tfc_op_DeleteRandomSeedGenerator = {.run = delete_run};
const tfc_op tfc_op_DeleteMemoryCache = {.run = delete_run};
