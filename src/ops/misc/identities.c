/* Ops whose output is their input, and whose purpose lies in training, debugging or placement. */
#include "graph/gradient.h"
#include "op/op.h"

static TF_Code pass_first_input(tfc_infer *c) {
    tfc_pass_input(c, 0, 0);
    return TF_OK;
}

#define IDENTITY_OP .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = pass_first_input, .prepare = tfc_view_inputs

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
const tfc_op tfc_op_DebugIdentityV2 = {IDENTITY_OP};
const tfc_op tfc_op_DebugIdentityV3 = {IDENTITY_OP};
