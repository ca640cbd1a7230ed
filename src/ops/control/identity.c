/* Ops that compute nothing. */
#include "graph/gradient.h"
#include "op/op.h"

const tfc_op tfc_op_Identity = {.flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS,
                                .shape = tfc_pass_inputs,
                                .prepare = tfc_view_inputs,
                                .grad = tfc_identity_grad};
const tfc_op tfc_op_RefIdentity = {
    .flags = TFC_OP_PURE, .shape = tfc_pass_inputs, .prepare = tfc_view_inputs, .grad = tfc_identity_grad};
const tfc_op tfc_op_IdentityN = {.flags = TFC_OP_PURE, .shape = tfc_pass_inputs, .prepare = tfc_view_inputs};

static TF_Code do_nothing(const tfc_call *k) {
    (void)k;
    return TF_OK;
}

const tfc_op tfc_op_NoOp = {.flags = TFC_OP_PURE, .run = do_nothing};
/* Unlike a NoOp, it is reached even if what it waits for was skipped. */
const tfc_op tfc_op_ControlTrigger = {.flags = TFC_OP_PURE, .run = do_nothing};
