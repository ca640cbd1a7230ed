/* XLA's spellings of If and While, which a plan lowers as those. */
#include "op/makes.h"
#include "op/op.h"

TFC_MAKES("ToBool from XlaIf XlaWhile");

static TF_Code unchanged_shapes(tfc_infer *c) {
    for (int i = 0; i < c->output_count; i++)
        c->out[i].shape = tfc_input_shape(c, i);
    return TF_OK;
}

const tfc_op tfc_op_XlaIf = {.flags = TFC_OP_NEEDS_PLAN};
const tfc_op tfc_op_XlaWhile = {.flags = TFC_OP_NEEDS_PLAN, .shape = unchanged_shapes};
