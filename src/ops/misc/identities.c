/* Ops whose output is their input, and whose purpose lies in training, debugging or placement. */
#include "base/log.h"
#include "graph/gradient.h"
#include "graph/op.h"

static TF_Code pass_first_input(tfc_infer *c) {
    tfc_pass_input(c, 0, 0);
    return TF_OK;
}

#define IDENTITY_OP .flags = TFC_OP_PURE, .shape = pass_first_input, .prepare = tfc_view_inputs

const tfc_op tfc_op_StopGradient = {IDENTITY_OP, .grad = tfc_no_grad};
const tfc_op tfc_op_PreventGradient = {IDENTITY_OP};
const tfc_op tfc_op_GuaranteeConst = {IDENTITY_OP};
const tfc_op tfc_op_DebugGradientIdentity = {IDENTITY_OP};

/* A tensor that others can see never changes, so a copy is the tensor itself. */
const tfc_op tfc_op_Snapshot = {IDENTITY_OP};
const tfc_op tfc_op_DeepCopy = {IDENTITY_OP};
const tfc_op tfc_op_Copy = {IDENTITY_OP};
const tfc_op tfc_op_CopyHost = {IDENTITY_OP};

/* The library prints and publishes nothing. */
const tfc_op tfc_op_Print = {IDENTITY_OP};
const tfc_op tfc_op_DebugIdentity = {IDENTITY_OP};
const tfc_op tfc_op_DebugIdentityV3 = {IDENTITY_OP};

static TF_Code print_shape(tfc_infer *c) {
    return tfc_require_rank(c, 0, 0);
}

/* To the host's log listeners, whichever stream the node names. */
static TF_Code print_run(const tfc_call *k) {
    if (!tfc_log_is_heard())
        return TF_OK;
    const char *line =
        tfc_region_printf(k->scratch, "%.*s%s", (int)TFC_MIN(TF_TString_GetSize(k->in[0]->data), INT32_MAX),
                          TF_TString_GetDataPointer(k->in[0]->data), tfc_attr_string(k->attrs, "end").data);
    if (!line)
        return tfc_out_of_memory(k->status);
    tfc_log(line);
    return TF_OK;
}

const tfc_op tfc_op_PrintV2 = {.shape = print_shape, .run = print_run};
